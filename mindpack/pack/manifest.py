"""The signed description of a pack."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from mindpack import limits, names
from mindpack.errors import InputError, PackError, UsageError
from mindpack.names import Digest
from mindpack.pack.formats import FORMATS
from mindpack.pack.requires import Override, Requirement, read_override

REBUILD_HINT = "The signature is good, so the publisher's tool made it this way. Ask for a rebuilt pack."

_Size = Annotated[int, Meta(ge=0)]


class About(Struct, frozen=True):
    """What a publisher says of a pack."""

    name: str
    version: str
    description: str = ""
    #: Who or what the knowledge came from. The default is the namespace, so that no user or host is named unasked.
    label: str = ""
    license: str = ""
    credits: tuple[str, ...] = ()
    #: The repository that it was built from.
    source: str = ""
    readme: str = ""
    #: The packs that it builds on, each as a `Requirement` is written.
    requires: tuple[str, ...] = ()
    #: The TOML of each `Override` of a record of those packs.
    overrides: tuple[str, ...] = ()

    @property
    def requirements(self) -> list[Requirement]:
        return list(map(Requirement.parse, self.requires))

    @property
    def overriding(self) -> list[Override]:
        return [read_override(text.encode(), f"Override {number}") for number, text in enumerate(self.overrides, 1)]

    @property
    def format(self) -> int:
        """The oldest format whose manifest can say all this."""
        return 2 if self.source or self.readme or self.requires or self.overrides else 1

    @property
    def cipher_context(self) -> bytes:
        """Ties a licensed release's ciphertext to its name and version."""
        return f"mindpack {self.name} {self.version}".encode()

    def checked(self) -> "About":
        """A copy in normal form. Raises UsageError if a field is not valid."""
        names.check_name(self.name)
        label = " ".join(self.label.split()) or names.namespace_of(self.name)
        if len(label) > limits.LABEL_CHARS:
            raise UsageError(f"The label is longer than {limits.LABEL_CHARS} characters.", "Shorten it.")
        if any(
            len(text.encode()) > limits.TEXT_BYTES
            for text in (self.description, self.license, self.source, self.readme, *self.credits)
        ):
            raise UsageError(
                "The description, the licence, the readme or a credit is larger than 64 KiB.", "Shorten it."
            )
        version = str(names.parse_version(self.version))
        return msgspec.structs.replace(self, version=version, label=label, requires=self._checked_requires())

    def _checked_requires(self) -> tuple[str, ...]:
        required = {one.name: one for one in sorted(self.requirements)}
        if self.name in required or len(required) < len(self.requires):
            raise UsageError(f"{self.name} requires itself, or names a pack twice.", "Correct [requires].")
        try:
            overrides = self.overriding
        except InputError as error:
            raise UsageError(error.message, error.hint) from None
        if others := {one.pack for one in overrides} - required.keys():
            raise UsageError(
                f"{self.name} overrides a record of {min(others)[:200]!r}, which it does not require.",
                "Add that pack to [requires], or delete the override.",
            )
        return tuple(map(str, required.values()))


class Payload(Struct, frozen=True, forbid_unknown_fields=True):
    """The hash and size of all that follows the signature, and its size once decompressed."""

    sha256: Digest
    size: _Size
    unpacked_size: _Size


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    format: int
    name: str
    version: str
    description: str
    label: str
    time: Annotated[str, Meta(pattern=r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z\Z")]
    counts: dict[str, _Size]
    license: str
    credits: tuple[str, ...]
    payload: Payload
    #: Set for a licensed pack, whose body is ciphertext.
    encryption: Literal["cobblestone-256"] | None = None
    source: str = ""
    readme: str = ""
    requires: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()

    @property
    def about(self) -> About:
        return About(*(getattr(self, name) for name in About.__struct_fields__))

    @property
    def licensed(self) -> bool:
        return self.encryption is not None

    def encode(self) -> bytes:
        return msgspec.json.encode(self)


class _FormatOnly(Struct):
    format: int


def decode_manifest(data: bytes) -> Manifest:
    try:
        number = msgspec.json.decode(data, type=_FormatOnly).format
        if number > max(FORMATS):
            raise PackError(
                f"The pack has format {number}, and this mindpack reads up to format {max(FORMATS)}.",
                "To read it, upgrade mindpack.",
            )
        manifest = msgspec.json.decode(data, type=Manifest)
        datetime.fromisoformat(manifest.time)
        normal = manifest.about.checked()
    except UsageError as error:
        raise _invalid(error.message) from None
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise _invalid(f"{error}.") from None
    if number not in FORMATS or normal != manifest.about or manifest.counts.keys() != FORMATS[number].keys():
        raise _invalid("its format, version, label, requirements or counts are not in normal form.")
    if normal.format > number:
        raise _invalid("it has a key that its format does not.")
    if _has_repeated_keys(data):
        raise _invalid("it has a key twice.")
    if sum(manifest.counts.values()) > limits.RECORDS:
        raise _invalid(f"it counts more than the limit of {limits.RECORDS:,} records.")
    if manifest.payload.unpacked_size > limits.UNPACKED_BYTES:
        raise _invalid(f"it unpacks to more than the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB.")
    return manifest


def _has_repeated_keys(data: bytes) -> bool:
    """Readers disagree on which of two equal keys counts, so one signature could vouch for two manifests."""
    import json

    repeats: list[bool] = []
    json.loads(data, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) != len(pairs)))
    return any(repeats)


def _invalid(why: str) -> PackError:
    return PackError(f"The manifest is not valid: {why}", REBUILD_HINT)
