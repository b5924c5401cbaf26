"""What a sync reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct, field

if TYPE_CHECKING:
    from mindpack.screen.findings import Finding
    from mindpack.team.mirror import Shared

EDITED = "was edited by hand"
NOT_OURS = "is a folder of your own, and a skill has its name"
OUTDATED = "is out of date"


class FileChange(Struct, frozen=True):
    path: str
    #: "created", "updated", "deleted" or "unchanged".
    action: str
    #: Why the file is not as the project's files would have it.
    problem: str = ""
    #: Where the file was saved first, if a person's text was replaced.
    copy: str = ""


class Fitted(Struct):
    """How one target's host comes by the records."""

    target: str
    #: Where its always-on text is.
    files: list[str] = field(default_factory=list)
    always: int = 0
    #: Always-on records that the budget has moved behind a pointer.
    moved: int = 0
    #: Records for certain files or tasks.
    conditional: int = 0
    skills: int = 0
    #: Records that the host reads in the files that they were ingested from.
    already_there: int = 0
    left_to_recall: int = 0


class Synced(Struct):
    targets: list[Fitted]
    #: What went from the mind into the project. With `check`, what would go.
    shared: list[Shared]
    #: With `check`, what would be done.
    files: list[FileChange]
    #: Why screening keeps records out of the project's files or the hosts'.
    skipped: list[Finding]
    #: Locked packs that are not installed here.
    missing: list[str]
    #: How many of the mind's records never leave it, by reason.
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Whether any of the hosts' files is other than the project's files would have it.
    drift: bool = False

    @property
    def is_idle(self) -> bool:
        return not (self.drift or self.shared or self.skipped)


def way_out(problems: set[str]) -> str:
    if EDITED in problems:
        return "`mindpack sync --adopt` keeps an edit for the whole team. `--force` drops it, and saves a copy."
    if NOT_OURS in problems:
        return "Rename your folder, forget the skill, or let `mindpack sync --force` replace its files."
    return "Run `mindpack sync`." if problems == {OUTDATED} else "Settle that, and run `mindpack sync`."
