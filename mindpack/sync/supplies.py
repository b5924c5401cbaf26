"""What a project commits, as records: the locked packs, dependencies first, as overridden, and then the team's own."""

from collections.abc import Collection, Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from mindpack.merge.overrides import content_digest, matched, overridden
from mindpack.project.files import ProjectFiles
from mindpack.project.graph import identities, in_order
from mindpack.records.kinds import KINDS, by_kind, kind_of
from mindpack.records.model import Record
from mindpack.screen.findings import Finding, blocks_sending, first_findings, screen_knowledge
from mindpack.state.ledger import Release
from mindpack.state.workspace import Workspace
from mindpack.team.folder import TeamFolder

TEAM = "team"


class Supply(Struct, frozen=True):
    #: A pack's name and version, or TEAM and no version.
    name: str
    version: str
    records: list[Record]
    #: By a record's `id()`, the project's file that it was ingested from.
    sources: dict[int, str] = field(default_factory=dict)

    @property
    def owner(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def heading(self) -> str:
        return f"## Inherited from {self.owner}" if self.version else "## Team knowledge"


class Supplies:
    """Nothing here depends on the mind, which only lends its verified copies of the locked packs."""

    def __init__(self, workspace: Workspace, project: ProjectFiles, team: TeamFolder) -> None:
        self.all: list[Supply] = []
        #: Locked packs that this mind has not installed. What the hosts' files have of them is left alone.
        self.missing: list[str] = []
        self.licensed: list[str] = []
        #: Why screening keeps records out.
        self.skipped: list[Finding] = []
        #: The `id()` of each record that a takeover would keep out.
        held: set[int] = set()
        wanted = identities(project.lock.packs)
        for name in in_order(project.lock.packs):
            installed, locked = workspace.ledger.packs.get(name), project.lock.packs[name]
            if installed is None or installed.release.identity != wanted[name]:
                self.missing.append(name)
            elif installed.release.licensed:
                self.licensed.append(name)
            else:
                found = list(_inherited(workspace, installed.release, locked.scope, team))
                held.update(id(record) for record, released in found if not released)
                self.all.append(Supply(name, locked.version, [record for record, _ in found]))
        own, sources = [], {}
        for _, one in sorted(team.own.items()):
            own.append(replace(one.record, is_foundational=bool(one.extras.get("is_foundational"))))
            if isinstance(source := one.extras.get("ingested"), dict):
                sources[id(own[-1])] = str(source.get("file", ""))
        waived = {name.lower() for name in project.settings.sync.allow}
        self._screen(waived, held, self.all)
        self.all.append(Supply(TEAM, "", own, sources))
        self._screen(waived, (), self.all[-1:])

    def _screen(self, waived: Collection[str], held: Collection[int], supplies: list[Supply]) -> None:
        """Takes out what may not be written. One scan of many packs costs far less than a scan of each."""
        records = [record for supply in supplies for record in supply.records]
        findings = screen_knowledge(by_kind(records))
        leaks = [finding for finding in findings if blocks_sending(finding, waived)]
        takeovers = first_findings(records, [finding for finding in findings if finding.category == "takeover"])
        out = first_findings(records, leaks).keys() | (takeovers.keys() & held)
        self.skipped += leaks
        for supply in supplies:
            supply.records[:] = [record for record in supply.records if id(record) not in out]


def _inherited(
    workspace: Workspace, release: Release, scope: Collection[str], team: TeamFolder
) -> Iterator[tuple[Record, bool]]:
    """Each record that is in use, and whether a person has let it past screening."""
    for kind in KINDS:
        published = workspace.base(release, kind) if not scope or kind.plural in scope else {}
        overrides = matched(
            (one for key, one in team.overrides[release.name].items() if key[0] == kind.name), published
        )
        for original_id, record in published.items():
            override, released = overrides.get(original_id), False
            if override and not override.has_copy:
                continue
            if override:
                released = override.released == content_digest(record)
                record = overridden(kind, record, override)[0]
            if not record.resolved:
                yield release.inherited(kind_of(record), record), released
