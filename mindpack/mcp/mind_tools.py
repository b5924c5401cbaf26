"""The tools that open a mind and move packs. Each docstring is what an agent reads to decide when to call the tool."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from msgspec import Struct
from pydantic import Field

from mindpack.errors import ConflictError, MindpackError, PackError, ScreeningError, SignatureError, TrustError
from mindpack.mcp.answers import listed
from mindpack.mcp.bounds import NotAllowedError
from mindpack.mcp.session import Session
from mindpack.merge.outcome import Item
from mindpack.recall.results import Recalled

_MOST_LISTED = 30
#: An id is the publisher's text too. One that could hold a sentence is not passed on.
_PLAIN_ID = re.compile(r"[a-z0-9/-]+:(?:[A-Za-z0-9]{1,12}[-_.]?){1,3}")
_ASK = "Tell the person. An agent cannot override this."


class Opened(Struct, frozen=True):
    path: str
    created: bool
    #: What the mind knows about the domain, if one was given.
    recalled: list[Recalled]


class Overview(Struct, frozen=True):
    path: str
    episodes: int
    #: Records by kind, and how many of them are inherited.
    counts: dict[str, int]
    inherited: dict[str, int]
    active_warnings: int
    #: The commonest domain tags, with their numbers of records.
    domains_covered: dict[str, int]
    #: Versions by name.
    packs: dict[str, str]
    #: How many records wait for a person: to be approved, and to be resolved.
    drafts: int
    held: int


class Arrived(Struct, frozen=True):
    name: str
    version: str
    #: The publisher's label for where the knowledge came from.
    origin: str
    signer: str
    #: How many records of each kind were added, as inherited and at confidence 0.50.
    counts: dict[str, int]
    updated: int
    already_known: int
    archived: int
    #: The first ids of the records that are kept out of recall until a person resolves them.
    held: list[str]
    held_count: int
    dry_run: bool
    notes: list[str]


class Exported(Struct, frozen=True):
    path: str
    name: str
    version: str
    counts: dict[str, int]
    sha256: str
    signer: str
    #: How many records stayed at home, by reason.
    left_out: dict[str, int]


class MindTools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def mind_init(
        self,
        skill_path: Annotated[str | None, Field(description="Optional, and not used.")] = None,
        memory_path: Annotated[str | None, Field(description="Default: the project's mind.")] = None,
        domain_context: Annotated[str | None, Field(description="What the project is about.")] = None,
        foundation: Annotated[bool, Field(description="Start a new mind with 8 rules and 7 anti-patterns.")] = False,
    ) -> Opened:
        """Call this if another tool says that there is no mind. It makes one in the project, or opens the one there.

        It changes no existing record. The tools that follow work on this mind.
        """
        session = self._session
        folder = session.bounds.mind_at(memory_path, session.mind.folder) if memory_path else session.mind.folder
        mind = session.mind if folder is session.mind.folder else session.open(folder)
        made = mind.init(foundation=foundation and not folder.exists())
        session.mind = mind
        return Opened(made.path, made.created, listed(mind.recall(domain_context)) if domain_context else [])

    def mind_status(self) -> Overview:
        """Call this to see what the mind holds: episodes, records, domains, packs, and what waits for a person."""
        status, coverage = self._session.mind.status(), self._session.mind.coverage()
        return Overview(
            path=status.path,
            episodes=status.episodes,
            counts=status.counts,
            inherited=status.inherited,
            active_warnings=coverage.active_warnings,
            domains_covered=dict(islice(coverage.domains.items(), _MOST_LISTED)),
            packs={pack.name: pack.version for pack in status.packs},
            drafts=status.drafts,
            held=len(status.held),
        )

    def mind_import(
        self,
        pack_path: Annotated[str, Field(description="A .mindpack file in the project.")],
        import_scope: Annotated[
            list[str] | str | None, Field(description='"all", or some of rules, warnings, procedures and doubts.')
        ] = None,
        conflict_strategy: Annotated[
            str, Field(description="keep-local holds what conflicts. fail changes nothing if anything does.")
        ] = "keep-local",
        dry_run: bool = False,
    ) -> Arrived:
        """Call this when asked to take in another mind's pack. Its signer must be one that the person already trusts.

        Records arrive as inherited, at confidence 0.50. Those that conflict or look unsafe are held for a person.
        """
        bounds = self._session.bounds
        path, strategy = bounds.pack_to_read(pack_path), bounds.strategy(conflict_strategy)
        try:
            report = self._session.mind.import_pack(path, strategy=strategy, scope=import_scope, dry_run=dry_run)
        except (ConflictError, ScreeningError, PackError, TrustError) as error:
            raise _without_pack_text(error) from None
        review = ["A person can review the held records with `mindpack conflicts`."] if report.held else []
        return Arrived(
            name=report.name,
            version=report.version,
            origin=report.origin,
            signer=report.signer,
            counts=report.counts,
            updated=len(report.updated),
            already_known=len(report.known),
            archived=len(report.archived),
            held=_ids(report.held),
            held_count=len(report.held),
            dry_run=dry_run,
            notes=report.notes + review,
        )

    def mind_export(
        self,
        name: Annotated[str, Field(description="namespace/name, in lower case.")],
        version: Annotated[str, Field(description="Such as 1.0.0.")],
        output_path: Annotated[str | None, Field(description="A .mindpack file in the project.")] = None,
        only: Annotated[list[str] | str | None, Field(description="Kinds, such as warnings.")] = None,
        tags: Annotated[list[str] | None, Field(description="Only records with one of these tags.")] = None,
        description: str = "",
    ) -> Exported:
        """Call this when asked to share what the mind has learned. It writes a signed pack, and publishes nothing.

        It works only if the server was started with --allow-export. Episodes, drafts and inherited records stay out.
        """
        mind, bounds = self._session.mind, self._session.bounds
        if not bounds.allow_export:
            raise NotAllowedError(
                "This server does not let an agent sign packs.",
                "A person can run `mindpack export`, or start the server with --allow-export.",
            )
        path = bounds.pack_to_write(output_path or f"{name.replace('/', '-')}-{version}.mindpack", mind.folder)
        try:
            made = mind.export(name, version, path, only=only, tags=tags or (), description=description, key=bounds.key)
        except ScreeningError as error:
            raise ScreeningError(error.message, _ASK) from None
        left_out = dict(Counter(record.reason for record in made.left_out))
        return Exported(made.path, made.name, made.version, made.counts, made.sha256, made.signer, left_out)


def _ids(items: Sequence[Item]) -> list[str]:
    return [item.id if _PLAIN_ID.fullmatch(item.id) else f"(a {item.kind})" for item in items[:_MOST_LISTED]]


def _without_pack_text(error: MindpackError) -> MindpackError:
    """These errors quote a pack that did not get in, and such text must not reach an agent."""
    if isinstance(error, ConflictError):
        ids = ", ".join(_ids(error.details.get("conflicts", ())))
        hint = "Import with keep-local to hold them for a person."
        return ConflictError(f"The pack has records in conflict with this mind, so nothing changed: {ids}", hint)
    if isinstance(error, TrustError):
        # Its hint is the command that would trust the key, which is not the agent's to run.
        return TrustError(error.message, _ASK)
    if isinstance(error, ScreeningError):
        return ScreeningError("Screening refused the pack.", f"{_ASK} `mindpack inspect` shows them why.")
    problem = "has a bad signature" if isinstance(error, SignatureError) else "is damaged, or is not a pack"
    return type(error)(f"The file {problem}.", f"{_ASK} `mindpack verify` shows them why.")
