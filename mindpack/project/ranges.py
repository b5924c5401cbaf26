"""Version ranges, and the NAME[RANGE] that `install` takes."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from mindpack.errors import UsageError
from mindpack.names import check_name
from mindpack.project.settings import ANY_VERSION

_REQUEST = re.compile(r"\s*([^\s@<>=!~^*]*)\s*@?(.*)", re.DOTALL)


def parse_range(text: str) -> SpecifierSet:
    """A PEP 440 range. `*` is every version, and a bare version is just that one."""
    text = text.strip()
    try:
        return SpecifierSet("" if text == ANY_VERSION else f"=={text}" if re.match(r"v?\d", text) else text)
    except InvalidSpecifier:
        raise UsageError(
            f"{text[:80]!r} is not a version range.",
            "Write one such as '>=1.2,<2', '~=1.2', '==1.4.0' or '*' (PEP 440).",
        ) from None


def in_range(version: str, text: str) -> bool:
    return parse_range(text).contains(version, prereleases=True)


def parse_request(text: str) -> tuple[str, str | None]:
    """The name and the range, if there is one, of `acme/backend`, `acme/backend>=1.2` or `acme/backend@1.4`."""
    match = _REQUEST.fullmatch(text)
    assert match is not None
    name, versions = check_name(match[1]), match[2].strip()
    parse_range(versions)
    return name, versions or None
