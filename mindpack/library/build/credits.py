"""What the sources ask a pack that is made from them to carry."""

from collections.abc import Collection

#: MITRE's terms require these two notices word for word.
CWE_TERMS = (
    "CWE Usage: MITRE hereby grants you a non-exclusive, royalty-free license to use CWE for research, development, "
    "and commercial purposes. Any copy you make for such purposes is authorized on the condition that you reproduce "
    "MITRE's copyright designation and this license in any such copy."
)
CVE_TERMS = (
    "CVE Usage: MITRE hereby grants you a perpetual, worldwide, non-exclusive, no-charge, royalty-free, irrevocable "
    "copyright license to reproduce, prepare derivative works of, publicly display, publicly perform, sublicense, and "
    "distribute Common Vulnerabilities and Exposures (CVE). Any copy you make for such purposes is authorized "
    "provided that you reproduce MITRE's copyright designation and this license in any such copy."
)
NVD_NOTICE = "This product uses data from the NVD API but is not endorsed or certified by the NVD."


def credits_for(kinds: Collection[str], cwe_version: str, databases: Collection[str]) -> list[str]:
    """`kinds` are the kinds of source that were read, and `databases` the prefixes of the advisories' ids."""
    lines = []
    if "cwe" in kinds:
        lines.append(
            f"Derived patterns quote and shorten the CWE catalogue {cwe_version}, copyright The MITRE Corporation, "
            f"https://cwe.mitre.org. {CWE_TERMS}"
        )
    if "GHSA" in databases:
        lines.append(
            "Counts, summaries and search terms are adapted from the GitHub Advisory Database, CC-BY-4.0, "
            "https://creativecommons.org/licenses/by/4.0/"
        )
    if "osv" in kinds and (others := sorted(set(databases) - {"GHSA", "CVE"})):
        lines.append(
            f"Further advisories in OSV format are from the databases with the prefixes {', '.join(others[:30])}, "
            "each under its own licence, https://osv.dev"
        )
    if "nvd" in kinds:
        lines.append(NVD_NOTICE)
    if kinds:
        lines.append(f"CVE records are copyright The MITRE Corporation. {CVE_TERMS}")
    return lines
