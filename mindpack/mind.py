"""The one way into a mind, for the commands, the MCP server and programs alike.

Start-up is most of a small command's time, so each method imports its use case when it is called.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from mindpack.clock import Clock, system_clock
from mindpack.context import Context, Team
from mindpack.defaults import CAPSULE_BYTES, DEFAULT_STRATEGY, KEPT_CHANGES, RECALL_BYTES, RECALL_LIMIT
from mindpack.files import PathLike
from mindpack.keyring.home import find_home
from mindpack.records.confidence import MIN_PROCEDURE_CONFIDENCE, STATED_CONFIDENCE
from mindpack.records.model import Record, Warning
from mindpack.several import Several, several
from mindpack.store.folder import MindFolder

if TYPE_CHECKING:
    from mindpack.editing.records import Created, Forgotten, Shown
    from mindpack.history.prune import Pruned
    from mindpack.history.undo import LogEntry, Undone
    from mindpack.install.results import Audit, Installed, Outdated, Progress, Vouch
    from mindpack.learning.consolidation import Consolidated
    from mindpack.learning.drafts import Approved
    from mindpack.learning.feedback import Heard
    from mindpack.learning.memory import Learned
    from mindpack.learning.outcomes import Reflected
    from mindpack.learning.perception import Perceived
    from mindpack.learning.report import Report
    from mindpack.learning.tasks import Checkpoint
    from mindpack.licensing.contribute import Contribution
    from mindpack.merge.conflicts import Held, Resolved
    from mindpack.merge.imports import Imported, Removed
    from mindpack.packing.write import Sealing, Written
    from mindpack.procedures.replay import Drawn, Replayed
    from mindpack.recall.results import Recalled
    from mindpack.records.graph import Problem
    from mindpack.source.diff import Diff
    from mindpack.source.ingest import Ingested
    from mindpack.status import Coverage, Status
    from mindpack.sync.capsule import Capsule
    from mindpack.sync.results import Synced
    from mindpack.team.propose import Proposed


def _team() -> Team:
    from mindpack.sync import follow

    return follow


class Mind:
    """A folder that holds `memory/`. Each call sees what other programs have written up to then.

    With no `path`, it is MINDPACK_MIND or the nearest .mind/ up to the repository's root. `home` holds keys and trust,
    and defaults to MINDPACK_HOME or the platform's folder. `clock` returns the time as an aware datetime. `on_note` is
    told what each change led to outside the mind. `actor` and `session_id` go into the logs of what it learns.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        home: PathLike | None = None,
        clock: Clock = system_clock,
        on_note: Callable[[str], None] | None = None,
        actor: str = "mindpack",
        session_id: str = "",
    ) -> None:
        self.folder, self.clock = MindFolder.find(path), clock
        self._context = Context(self.folder, home, clock, _team, on_note, actor, session_id)

    @classmethod
    def of_user(cls, *, home: PathLike | None = None, **more: Any) -> Mind:
        """The mind for what a person wants in every project. Every other mind's recall includes it."""
        return cls(MindFolder.of_user(find_home(home)), home=home, **more)

    def __repr__(self) -> str:
        return f"Mind({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def home(self) -> Path:
        return self._context.home

    def init(self, *, foundation: bool = False) -> Created:
        """Makes the mind if it is not there, and changes no record that is."""
        from mindpack.editing.records import init

        return init(self._context, foundation)

    def records(
        self, kinds: Several[str] | None = None, *, pack: str | None = None, tag: str | None = None
    ) -> list[Record]:
        """The records of some kinds or all. `pack` keeps those inherited from it, and `tag` those that have it."""
        from mindpack.editing.records import records

        return records(self._context, kinds, pack, tag)

    def show(self, record_id: str, *, kind: str | None = None) -> Shown:
        """One record, typed and as it is stored, with the other packs that supply it."""
        from mindpack.editing.records import show

        return show(self._context, record_id, kind)

    def add(
        self,
        kind: str,
        *,
        id: str | None = None,
        confidence: float = STATED_CONFIDENCE,
        private: bool = False,
        **fields: Any,
    ) -> Record:
        """Adds a record of the mind's own, from its portable fields. A `private` one is never exported or synced."""
        from mindpack.editing.records import add

        return add(self._context, kind, id, confidence, private, fields)

    def edit(self, record_id: str, *, kind: str | None = None, **fields: Any) -> Record:
        """Sets portable fields, or `confidence`, `resolved` or `private`. An edit outlasts its pack's updates."""
        from mindpack.editing.records import edit

        return edit(self._context, record_id, kind, fields)

    def forget(self, record_id: str, *, kind: str | None = None) -> Forgotten:
        """Archives a record, or drops a held one. Later versions of its pack do not bring it back."""
        from mindpack.editing.records import forget

        return forget(self._context, record_id, kind)

    def status(self) -> Status:
        """What the mind holds, its packs, and what is held or was edited here."""
        from mindpack.status import status

        return status(self._context)

    def export(
        self,
        name: str,
        version: str,
        output: PathLike | None = None,
        *,
        only: Several[str] | None = None,
        tags: Several[str] = (),
        include_inherited: bool = False,
        min_confidence: float = MIN_PROCEDURE_CONFIDENCE,
        description: str = "",
        label: str = "",
        license: str = "",
        credits: Several[str] = (),
        **sealing: Unpack[Sealing],
    ) -> Written:
        """Writes the mind's portable knowledge as a signed pack. The result says what was left out, and why."""
        from mindpack.packing.export import export

        return export(
            self._context,
            name,
            version,
            output,
            only,
            tags,
            include_inherited,
            min_confidence,
            description,
            label,
            license,
            credits,
            sealing,
        )

    def diff(self, pack: PathLike) -> Diff:
        """How a pack or a source folder differs from this mind."""
        from mindpack.source.diff import diff

        self.folder.require()
        return diff(self.folder, pack, home=self.home)

    def import_pack(
        self,
        path: PathLike,
        *,
        strategy: str = DEFAULT_STRATEGY,
        scope: Several[str] | None = None,
        dry_run: bool = False,
        allow_downgrade: bool = False,
    ) -> Imported:
        """Verifies a pack and merges it in, as an update if the mind has another version. Makes the mind if need be."""
        from mindpack.merge.imports import import_pack

        return import_pack(self._context, path, strategy, scope, dry_run, allow_downgrade)

    def remove(self, name: str, *, dry_run: bool = False) -> Removed:
        """Archives a pack's records and those of what only it required, but for any edited here or supplied twice."""
        from mindpack.merge.removing import remove

        return remove(self._context, name, dry_run)

    def conflicts(self, record_id: str | None = None) -> list[Held]:
        """The records that wait for a decision, each beside its rival."""
        from mindpack.merge.conflicts import conflicts

        return conflicts(self._context, record_id)

    def resolve(self, record_id: str | None = None, *, strategy: str) -> Resolved:
        """Settles one held record, or all. A record that screening held is let in only by its id."""
        from mindpack.merge.conflicts import resolve

        return resolve(self._context, record_id, strategy)

    def log(self) -> list[LogEntry]:
        """The changes that mindpack made to this mind, newest first."""
        from mindpack.history.undo import log

        return log(self._context)

    def undo(self, number: int | None = None) -> Undone:
        """Reverses a change, by default the latest that was not learning. What was learned or edited since stays."""
        from mindpack.history.undo import undo

        return undo(self._context, number)

    def prune(self, keep: int = KEPT_CHANGES, *, dry_run: bool = False) -> Pruned:
        """Deletes what it takes to undo all but the last `keep` changes, and expired tasks. No record is dropped."""
        from mindpack.history.prune import prune

        return prune(self._context, keep, dry_run)

    def install(
        self,
        *packs: PathLike,
        registry: str | None = None,
        scope: Several[str] | None = None,
        frozen: bool = False,
        offline: bool = False,
        strategy: str = DEFAULT_STRATEGY,
        dry_run: bool = False,
        allow_downgrade: bool = False,
        progress: Progress | None = None,
        targets: Several[str] = (),
        name: str | None = None,
        vouch: Vouch = False,
        key: PathLike | None = None,
    ) -> Installed:
        """Adds packs with what they require, and brings the mind in step with the project.

        Each is NAME[RANGE], a pack's file or its URL, git+URL, or a folder. `name` is for one of the last two. What no
        trusted key has signed needs `vouch`: True, or a function that is given a `VouchReview` and says if `key` may
        sign for it. The mind, which is made if need be, and the two files change as one. With `frozen` the files never
        change, and the hosts' files that the project commits lose only revoked text.
        """
        from mindpack.install.results import Installed, Options
        from mindpack.store import unchanged

        is_plain = frozen and not (packs or targets or scope or name or vouch or dry_run)
        if is_plain and (versions := unchanged.recalled(self.folder, "install", dict[str, str])) is not None:
            return Installed(unchanged=versions)
        from mindpack.install.install import install

        options = Options(
            action="install",
            strategy=strategy,
            allow_downgrade=allow_downgrade,
            dry_run=dry_run,
            targets=several(targets),
            frozen=frozen,
            offline=offline,
            remember=is_plain,
            vouch=vouch,
            key=key,
            progress=progress,
        )
        return install(self._context, packs, options, registry, scope, name)

    def catch_up(self) -> None:
        """Gives the mind any pack of the project's lock that it lacks, as on a fresh clone. It writes only the mind."""
        from mindpack.install.install import install_missing

        install_missing(self._context)

    def update(
        self,
        *names: str,
        strategy: str = DEFAULT_STRATEGY,
        dry_run: bool = False,
        allow_downgrade: bool = False,
        progress: Progress | None = None,
        vouch: Vouch = False,
        key: PathLike | None = None,
    ) -> Installed:
        """Moves these packs, or all, to the newest version in their range, and takes out what was revoked."""
        from mindpack.install.install import update
        from mindpack.install.results import Options

        options = Options(
            action="update",
            strategy=strategy,
            allow_downgrade=allow_downgrade,
            dry_run=dry_run,
            vouch=vouch,
            key=key,
            progress=progress,
        )
        return update(self._context, names, options)

    def propose_to(self, name: str, *ids: str, into: PathLike, dry_run: bool = False) -> Proposed:
        """Writes the overrides of a pack, and these own records, into a checkout of its source. It sends nothing."""
        from mindpack.team.propose import propose

        return propose(self._context, name, ids, into, dry_run)

    def outdated(self) -> list[Outdated]:
        """The wanted packs that have a newer version, or whose locked one was yanked or revoked."""
        from mindpack.install.audit import outdated

        return outdated(self._context)

    def audit(self) -> Audit:
        """Asks the sources about all that the mind and the lock hold. It raises if one cannot be asked."""
        from mindpack.install.audit import audit

        return audit(self._context)

    def recall(
        self,
        text: str,
        *,
        task_type: str | None = None,
        tags: Several[str] = (),
        limit: int = RECALL_LIMIT,
        budget: int = RECALL_BYTES,
        min_confidence: float | None = None,
        mistakes: bool = False,
        every_constraint: bool = False,
    ) -> list[Recalled]:
        """Warnings, procedures, rules, similar episodes, anti-patterns, facts and doubts, in that order.

        There are at most `limit` of each, in at most `budget` bytes of compact JSON. Low confidence hides only facts,
        episodes and drafts, unless `min_confidence` is given, and never a warning. `mistakes` keeps warnings,
        anti-patterns and episodes that went wrong. `every_constraint` lets close hard constraints pass the limit.
        """
        from mindpack.recall.recall import recall

        return recall(self._context, text, task_type, tags, limit, budget, min_confidence, mistakes, every_constraint)

    def skipped_lines(self) -> tuple[str, ...]:
        """A message for each line of episodes.jsonl that recall cannot use."""
        from mindpack.recall.recall import skipped_lines

        return skipped_lines(self._context)

    def perceive(
        self,
        description: str,
        *,
        task_type: str = "unknown",
        novelty: float | None = None,
        tags: Several[str] = (),
        budget: int = RECALL_BYTES,
    ) -> Perceived:
        """Starts a task, and recalls what bears on it. The result's `task_id` names the task from here on."""
        from mindpack.learning.tasks import perceive

        return perceive(self._context, description, task_type, novelty, tags, budget)

    def checkpoint(
        self,
        task_id: str,
        decision_point: str,
        chosen_approach: str,
        *,
        alternatives: Several[str] = (),
        confidence: float | None = None,
        used: Several[str] = (),
    ) -> Checkpoint:
        """Records a decision. It is refused until `used`, now or before, has named each of the task's constraints."""
        from mindpack.learning.tasks import checkpoint

        return checkpoint(self._context, task_id, decision_point, chosen_approach, alternatives, confidence, used)

    def reflect(
        self,
        rating: float,
        *,
        used: Several[str] | None = None,
        task_id: str | None = None,
        task_type: str | None = None,
        summary: str = "",
        worked: Several[str] = (),
        failed: Several[str] = (),
        root_cause: str = "",
        insights: Several[str] = (),
        corrections: Several[str] = (),
        confidence: float | None = None,
        tags: Several[str] = (),
        must_exist: bool = False,
    ) -> Reflected:
        """Records a task's episode, and moves the confidence of what it relied on. A `task_id` counts only once.

        The task relied on `used` and on what its checkpoints named, and no other record moves.
        With `must_exist`, a `task_id` that was never perceived is an error.
        """
        from mindpack.learning.tasks import reflect

        return reflect(
            self._context,
            rating,
            used,
            task_id,
            task_type,
            summary,
            worked,
            failed,
            root_cause,
            insights,
            corrections,
            confidence,
            tags,
            must_exist,
        )

    def feedback(
        self,
        signal: str,
        content: str = "",
        *,
        task_id: str | None = None,
        correction: str = "",
        used: Several[str] = (),
        task_type: str | None = None,
    ) -> Heard:
        """Applies a person's word to the records in `used` or, if there are none, to those that the task relied on."""
        from mindpack.learning.tasks import feedback

        return feedback(self._context, signal, content, task_id, correction, used, task_type)

    def consolidate(
        self,
        scope: str = "full",
        *,
        task_type: str | None = None,
        episode_limit: int | None = None,
        dry_run: bool = False,
    ) -> Consolidated:
        """Promotes facts, and makes drafts of what repeats in episodes and questions.

        `scope` is "full", "recent" (the last 100 episodes), "task_type:X", or "skill_update", which is "full" and then
        brings the project's sync targets up to date.
        """
        from mindpack.learning.consolidation import consolidate

        return consolidate(self._context, scope, task_type, episode_limit, dry_run)

    def propose(self, kind: str, **fields: Any) -> Learned:
        """Adds an agent's record as a draft, from its portable fields, unless it only repeats one that is here."""
        from mindpack.learning.drafts import propose

        return propose(self._context, kind, fields)

    def note_question(self, question: str, *, topic: str = "", answer: str = "", tags: Several[str] = ()) -> Learned:
        """Logs a question that someone asked. Consolidation makes a doubt cluster of those that come up again."""
        from mindpack.learning.drafts import note_question

        return note_question(self._context, question, topic, answer, tags)

    def drafts(self) -> list[Record]:
        """The records that wait for a person to read and approve them."""
        from mindpack.learning.drafts import drafts

        return drafts(self._context)

    def approve(self, ids: Several[str], *, kind: str | None = None) -> Approved:
        """Lets drafts be exported, synced and contributed. This is a person's call, after reading them."""
        from mindpack.learning.drafts import approve

        return approve(self._context, ids, kind)

    def report(self, period: str = "all", *, limit: int | None = None, record: bool = False) -> Report:
        """How records fared in a period such as "30d", "week" or "all". `limit` cuts each list.

        With `record`, the totals are entered in mutations.jsonl.
        """
        from mindpack.learning.report import report

        return report(self._context, period, limit, record)

    def coverage(self) -> Coverage:
        """Which domains the mind has records for."""
        from mindpack.status import coverage

        return coverage(self._context)

    def ingest(self, paths: Several[PathLike], *, dry_run: bool = False, share: bool = False) -> Ingested:
        """Reads files, and the rule files below folders. Reading one again updates its records.

        A file that git would not commit with the project gives private records, unless `share`.
        """
        from mindpack.source.ingest import ingest

        return ingest(self._context, paths, dry_run, share)

    def sync(
        self,
        targets: Several[str] = (),
        *,
        drop: Several[str] = (),
        check: bool = False,
        adopt: bool = False,
        force: bool = False,
        redact: bool = False,
        allow: Several[str] = (),
    ) -> Synced:
        """Writes into the project what the mind has and it lacks, and then the hosts' files from the project.

        `targets` are added to those in mindpack.toml, and `drop` taken away. With `check`, no file is written,
        and the result's `drift` tells whether one would be. A hand edit is a ConflictError, unless `adopt` makes it an
        override or `force` drops it.
        """
        from mindpack.sync.sync import Request, sync

        return sync(self._context, Request(targets, drop, check, adopt, force, redact, allow))

    def capsule(self, budget: int = CAPSULE_BYTES, *, redact: bool = False) -> Capsule:
        """The most important always-on records in at most `budget` bytes. Flagged ones are skipped or redacted."""
        from mindpack.sync.capsule import capsule

        return capsule(self._context, budget, redact)

    def draw(self, procedure_id: str, format: str = "text") -> Drawn:
        """The procedure with this id or name as "text" or "mermaid", with whatever is wrong with its graph."""
        from mindpack.procedures.replay import draw

        return draw(self._context, procedure_id, format)

    def replay(self, procedure_id: str, events: Iterable[str] = ()) -> Replayed:
        """The step that the events lead to, and the moves that are legal there."""
        from mindpack.procedures.replay import replay

        return replay(self._context, procedure_id, events)

    def procedure_problems(self) -> dict[str, list[Problem]]:
        """What is wrong with each procedure's graph, by id. A valid one has an empty list."""
        from mindpack.procedures.replay import procedure_problems

        return procedure_problems(self._context)

    def failure_modes(
        self,
        text: str,
        limit: int = 5,
        *,
        task_type: str | None = None,
        language: str | None = None,
        framework: str | None = None,
        domain: str | None = None,
        pattern: str | None = None,
    ) -> list[Warning]:
        """The warnings that matter most for a task or a flaw, best first, or none if nothing fits.

        They come from the library and from the mind's other warnings, without their search terms. `pattern` names a
        technique, such as "retry", and counts as part of the text.
        """
        from mindpack.library.query import failure_modes

        return failure_modes(self._context, text, limit, task_type, language, framework, domain, pattern)

    def has_library(self) -> bool:
        """Whether the mind has inherited patterns with weakness classes, under whatever pack name."""
        from mindpack.library.query import has_library

        return has_library(self._context)

    def install_library(self, *, strategy: str = DEFAULT_STRATEGY, dry_run: bool = False) -> Imported:
        """Imports the curated core, with no network, key or trust. A later version in the mind stays as it is."""
        from mindpack.library.install import install_library

        return install_library(self._context, strategy, dry_run)

    def contribute(
        self,
        *ids: str,
        confirm: bool | Callable[[Contribution], bool] = False,
        tags: Several[str] = (),
        redact: bool = False,
        vendor: str | None = None,
    ) -> Contribution:
        """Screens these local warnings, or all of them. The network is used only if `confirm` is, or returns, True."""
        from mindpack.licensing.contribute import contribute

        return contribute(self._context, ids, confirm, tags, redact, vendor)
