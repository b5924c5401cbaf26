"""What a pack says of other packs: those that it requires, and its overrides of their records."""

import re
from typing import Literal

import msgspec
from msgspec import Struct, field

from mindpack.errors import InputError, UsageError
from mindpack.files import PathLike
from mindpack.names import check_name
from mindpack.pack.ranges import ANY_VERSION, check_range
from mindpack.records.kinds import Data, kind_named
from mindpack.text.toml import parse_toml

#: The folder of a pack's source that holds its overrides.
OVERRIDES = "overrides"

_CREDENTIALS = re.compile(r"(?i)^(?:git\+)?(?:https?://[^/]*|[a-z]+://[^/]*:[^/]*)@")


class Requirement(Struct, frozen=True, order=True):
    """It is written `NAME RANGE`, or `NAME RANGE SOURCE` if it does not come from a registry."""

    name: str
    version: str = ANY_VERSION
    source: str = ""

    def __str__(self) -> str:
        return f"{self.name} {''.join(self.version.split()) or ANY_VERSION} {self.source}".rstrip()

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        name, _, rest = text.partition(" ")
        version, _, source = rest.partition(" ")
        if holds_credentials(source) or not source.isprintable():
            raise UsageError(
                f"The source of {check_name(name)} holds a credential or a control character.", "Take it out."
            )
        return cls(check_name(name), check_range(version) or ANY_VERSION, source)


def holds_credentials(source: str) -> bool:
    """A user's name is none over SSH. Over HTTP it is often a token."""
    return bool(_CREDENTIALS.match(source))


class Override(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What a team, or a pack that requires another, has decided about one of its records."""

    pack: str
    kind: str
    id: str
    #: The record as it was when this was decided, by which it is found in another version.
    title: str = ""
    about: str = ""
    #: "live" is in use, with any changes. "held" waits for a person, and "declined" lost a conflict.
    state: Literal["live", "forgotten", "held", "declined", "merged"] = "live"
    reason: str = ""
    detail: str = ""
    #: The records that it conflicts with or was merged into, and a digest of them when that was settled.
    against: tuple[str, ...] = ()
    seen: str = ""
    #: A digest of the text that screening held and a person let in.
    released: str = ""
    #: The fields that were changed, and what they were changed from.
    now: Data = field(default_factory=dict)
    was: Data = field(default_factory=dict)

    @property
    def has_copy(self) -> bool:
        """An update that waits leaves the earlier text in use."""
        return self.state == "live" or bool(self.now)


def read_override(data: bytes, name: PathLike) -> Override:
    try:
        override = msgspec.convert(parse_toml(data, name), Override)
        return msgspec.structs.replace(override, kind=kind_named(override.kind).name)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: {str(error).replace('`$.', '`')}.", "Correct it, or delete the file.") from None
    except UsageError as error:
        raise InputError(f"{name}: {error.message}", error.hint) from None
