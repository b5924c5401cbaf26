"""Version ranges, and the NAME[RANGE] that asks for a pack."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from mindpack.errors import UsageError
from mindpack.names import check_name

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

#: The range that every version is in.
ANY_VERSION = "*"

_REQUEST = re.compile(r"\s*([^\s@<>=!~^*]*)\s*@?(.*)", re.DOTALL)


def parse_range(text: str) -> "SpecifierSet":
    """A PEP 440 range. `*` is every version, and a bare version is just that one."""
    # Most ranges are `*`, and the functions below answer for that one without this import.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    text = text.strip()
    try:
        return SpecifierSet("" if text == ANY_VERSION else f"=={text}" if re.match(r"v?\d", text) else text)
    except InvalidSpecifier:
        raise UsageError(
            f"{text[:80]!r} is not a version range.",
            "Write one such as '>=1.2,<2', '~=1.2', '==1.4.0' or '*' (PEP 440).",
        ) from None


def check_range(text: str) -> str:
    if text not in ("", ANY_VERSION):
        parse_range(text)
    return text


def in_range(version: str, text: str) -> bool:
    return text in ("", ANY_VERSION) or parse_range(text).contains(version, prereleases=True)


def joined(ranges: Iterable[str]) -> str:
    """The range of the versions that are in all of these."""
    narrow = list(dict.fromkeys(one for one in ranges if one.strip() not in ("", ANY_VERSION)))
    return narrow[0] if len(narrow) == 1 else ",".join(str(parse_range(one)) for one in narrow) or ANY_VERSION


def parse_request(text: str) -> tuple[str, str | None]:
    """The name and the range, if there is one, of `acme/backend`, `acme/backend>=1.2` or `acme/backend@1.4`."""
    match = _REQUEST.fullmatch(text)
    assert match is not None
    return check_name(match[1]), check_range(match[2].strip()) or None
