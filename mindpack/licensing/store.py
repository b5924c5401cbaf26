"""Licences on this machine: those that were activated here, and those that a vendor issued from here."""

from pathlib import Path

from mindpack.errors import NotFoundError
from mindpack.files import decode_state, read_bytes, write_atomically
from mindpack.licensing.claims import Attested
from mindpack.licensing.terms import License


class Licenses:
    """A folder with the latest revision of each licence."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def activated(cls, home: Path) -> "Licenses":
        return cls(home / "licenses")

    @classmethod
    def issued(cls, home: Path) -> "Licenses":
        return cls(home / "issued")

    def path(self, license_id: str) -> Path:
        return self.folder / f"{license_id}.license"

    def all(self) -> list[Attested[License]]:
        """The one that starts last comes first."""
        return sorted(map(_read, self.folder.glob("*.license")), key=lambda one: (one.claim.start, one.claim.id))[::-1]

    def get(self, license_id: str) -> Attested[License] | None:
        return _read(self.path(license_id)) if self.path(license_id).exists() else None

    def find(self, text: str) -> Attested[License]:
        """By its id, the start of that, or its licensee's name."""
        wanted = text.strip().casefold()
        found = [
            one
            for one in self.all()
            if (len(wanted) >= 4 and one.claim.id.startswith(wanted)) or one.claim.licensee.casefold() == wanted
        ]
        # A customer who left and came back has one licence that still counts.
        found = [one for one in found if not one.claim.cancelled] or found
        if len(found) != 1:
            what = f"{len(found)} licences" if found else "No licence"
            raise NotFoundError(
                f"{what} issued here can be called {text[:80]!r}.", "See ids with: mindpack license list"
            )
        return found[0]

    def put(self, signed: Attested[License]) -> None:
        write_atomically(self.path(signed.claim.id), signed.as_file(), private=True)


def _read(path: Path) -> Attested[License]:
    return decode_state(read_bytes(path), Attested[License], path, "Restore it from the licence's file, or delete it.")
