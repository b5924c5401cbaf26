"""All the advisories of a build, each flaw once, and an account of what was left out."""

from collections import Counter
from collections.abc import Container

import msgspec
from msgspec.structs import replace

from mindpack.library.build.advisories import DUPLICATE, MALWARE, UNCLASSIFIED, WITHDRAWN, Advisory

UNDESCRIBED = "class not in the catalogue"


class Collection:
    """What comes out does not depend on the order in which records went in."""

    def __init__(self) -> None:
        self._flaws: dict[str, list[Advisory]] = {}
        self._withdrawn: set[str] = set()
        self._left_out: Counter[str] = Counter()

    def add(self, advisory: Advisory) -> None:
        if advisory.unfit == WITHDRAWN:
            self._withdrawn.add(advisory.id)
        if advisory.unfit in (WITHDRAWN, DUPLICATE, MALWARE):
            self._left_out[advisory.unfit] += 1
        else:
            self._flaws.setdefault(advisory.cve or advisory.id, []).append(advisory)

    def settle(self, described: Container[int]) -> tuple[list[Advisory], dict[str, int]]:
        """The advisories to learn from, newest first, and how many records each reason left out."""
        left_out = self._left_out.copy()
        kept = []
        for records in self._flaws.values():
            # An older copy of a withdrawn record, or an advisory for a rejected CVE, doesn't say so itself.
            standing = [record for record in records if self._withdrawn.isdisjoint((record.id, record.cve))]
            left_out[WITHDRAWN] += len(records) - len(standing)
            if not standing:
                continue
            left_out[DUPLICATE] += len(standing) - 1
            standing.sort(key=_merit, reverse=True)
            usable = (tuple(number for number in record.classes if number in described) for record in standing)
            if classes := next(filter(None, usable), ()):
                kept.append(replace(standing[0], classes=classes, rating=max(record.rating for record in standing)))
            else:
                left_out[UNDESCRIBED if any(record.classes for record in standing) else UNCLASSIFIED] += 1
        kept.sort(key=lambda advisory: (advisory.published, advisory.id), reverse=True)
        return kept, dict(sorted((+left_out).items()))


def _merit(advisory: Advisory) -> tuple[object, ...]:
    """A package database's record names the language and has a real summary, so it beats the CVE's own."""
    return advisory.id != advisory.cve, bool(advisory.classes), advisory.modified, msgspec.structs.astuple(advisory)
