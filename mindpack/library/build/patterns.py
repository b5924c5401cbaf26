"""Grouping advisories into patterns: one for each weakness class, and one for each stack in which it is common.

A pattern's id and advice depend only on its class and stack. All that changes from month to month is in its
frequency, severity, references and search terms, so the confidence that a mind has earned for it lasts.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import ceil, inf

from mindpack import limits
from mindpack.library.build.advisories import Advisory
from mindpack.library.build.weaknesses import Weakness
from mindpack.library.build.wording import clip, telling_words, unflagged
from mindpack.library.stacks import FRAMEWORKS, LANGUAGES
from mindpack.recall.derived import for_stack
from mindpack.records.model import Warning

#: How many advisories earn a stack its own pattern.
FOR_A_LANGUAGE = 10
FOR_A_FRAMEWORK = 5
WITH_OWN_ADVICE = 2
#: How many search lines a pack carries, give or take rounding. It keeps a build from all of NVD small.
SEARCH_LINES = 30_000
_REFERENCES = 4

#: A class, and a language, a framework or nothing.
_Key = tuple[int, str]


def derive(advisories: Sequence[Advisory], classes: Mapping[int, Weakness]) -> list[Warning]:
    """`advisories` come newest first, and have only classes that `classes` describes."""
    groups: dict[_Key, list[Advisory]] = defaultdict(list)
    for advisory in advisories:
        stacks = {"", advisory.language, advisory.framework}
        for number in advisory.classes:
            for stack in stacks:
                groups[number, stack].append(advisory)
    groups = {key: members for key, members in groups.items() if len(members) >= _needed(key[1], classes[key[0]])}
    for number, weakness in classes.items():
        if weakness.likely:
            groups.setdefault((number, ""), [])
    lines = _search_lines(advisories, groups)
    repeated = {title for title, n in Counter(weakness.title.lower() for weakness in classes.values()).items() if n > 1}
    return [_pattern(key, classes[key[0]], groups[key], lines[key], repeated) for key in sorted(groups)]


def _needed(stack: str, weakness: Weakness) -> float:
    if not stack:
        return 1
    if weakness.language:
        return inf
    return WITH_OWN_ADVICE if stack in weakness.advice else FOR_A_LANGUAGE if stack in LANGUAGES else FOR_A_FRAMEWORK


def _search_lines(advisories: Sequence[Advisory], groups: Mapping[_Key, object]) -> dict[_Key, list[str]]:
    """Each advisory is filed under the narrowest pattern of each of its classes, so that it votes once for each."""
    lines: dict[_Key, list[str]] = defaultdict(list)
    for advisory in advisories:
        if advisory.terms:
            for number in advisory.classes:
                keys = ((number, stack) for stack in (advisory.framework or advisory.language, advisory.language, ""))
                lines[next(key for key in keys if key in groups)].append(advisory.terms)
    # Every pattern keeps the same share, its newest, so that common classes still get more votes.
    share = SEARCH_LINES / max(SEARCH_LINES, sum(map(len, lines.values())))
    for key, texts in lines.items():
        lines[key] = unflagged(texts[: min(ceil(len(texts) * share), limits.LIST_ITEMS - 1)])
    return lines


def _pattern(key: _Key, weakness: Weakness, members: list[Advisory], lines: list[str], repeated: set[str]) -> Warning:
    number, stack = key
    framework = FRAMEWORKS.get(stack)
    language = framework.language if framework else stack or weakness.language
    label = (framework or LANGUAGES[stack]).label if stack else ""
    advice = [weakness.advice[name] for name in dict.fromkeys((stack, language)) if name in weakness.advice]
    title = f"{weakness.title} (CWE-{number})" if weakness.title.lower() in repeated else weakness.title
    return Warning(
        warning_id=for_stack(f"cwe-{number}", stack),
        title=f"{title} in {label}" if stack else title,
        description=weakness.description,
        root_cause=weakness.root_cause,
        how_to_avoid=" ".join([weakness.how_to_avoid, *advice]),
        severity=_severity(members),
        task_types=("code_generation", "security_review"),
        domain_tags=("security", *weakness.tags),
        languages=("javascript", "typescript") if language == "javascript" else (language,) if language else (),
        frameworks=(stack,) if framework else (),
        cwe=(f"CWE-{number}",),
        frequency=_frequency(members, label),
        references=(
            *_references(members, weakness),
            f"CWE-{number}, https://cwe.mitre.org/data/definitions/{number}.html",
        ),
        search_terms=(
            (unflagged([", ".join(weakness.names)] if weakness.names else []) or [weakness.title])[0],
            *lines,
        ),
    )


def _severity(members: list[Advisory]) -> int:
    """4 stops an agent until it is acknowledged, so it takes many advisories, half of them critical."""
    ratings = sorted(advisory.rating for advisory in members if advisory.rating)
    if not ratings:
        return 2
    median = ratings[len(ratings) // 2]
    return median if len(ratings) >= 20 else min(max(median, 2), 3)


def _frequency(members: list[Advisory], label: str) -> str:
    """The total is in the pack's description. Here it would make every pattern differ from last month's."""
    if not members:
        return ""
    noun = f"{label} {'advisory' if len(members) == 1 else 'advisories'}".lstrip()
    text = f"{len(members):,} {noun} in this pack's sources"
    grave = sum(advisory.rating >= 3 for advisory in members)
    return f"{text}; {grave:,} rated high or critical" if grave else text


def _references(members: list[Advisory], weakness: Weakness) -> list[str]:
    """From different packages first: those with a CVE, plainly of this class, the most severe, the newest."""
    naming = set(telling_words(" ".join((weakness.title, *weakness.names[:1]))))

    def demerit(advisory: Advisory) -> tuple[bool, bool, bool, int]:
        unclear = naming.isdisjoint(telling_words(advisory.summary))
        return not advisory.cve, unclear, len(advisory.classes) > 1, -advisory.rating

    best = sorted(members[:1000], key=demerit)
    chosen: dict[str, Advisory] = {}
    for advisory in best[:200]:
        chosen.setdefault(advisory.package or advisory.id, advisory)
    # A framework's advisories are often all of one package, and more of those beat examples from other software.
    ranked = list(chosen.values()) if len(chosen) > 1 else best
    texts = unflagged([_reference(advisory) for advisory in ranked[: _REFERENCES * 3]])
    cited = {text.partition(" ")[0] for text in texts}
    examples = [example for example in weakness.examples if example.partition(" ")[0] not in cited]
    return texts[:_REFERENCES] if len(texts) > 1 else texts + unflagged(examples)[:2]


def _reference(advisory: Advisory) -> str:
    package = advisory.package.rpartition(":")[2]
    named = package.rpartition("/")[2].lower() in advisory.summary.lower()
    return f"{advisory.cve or advisory.id} {clip(advisory.summary, 140)}{'' if named else f' ({package})'}".rstrip()
