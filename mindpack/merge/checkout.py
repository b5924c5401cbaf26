"""What a project says outside its records: the rule files that people wrote, and its own table of choices.

Only what git tracks or would track is read, so that every clone comes to the same conflicts.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

from mindpack import git
from mindpack.merge.matching import Matcher, Resemblance
from mindpack.records.kinds import KINDS, RULE, Kind
from mindpack.records.model import Record, Rule
from mindpack.state.workspace import Workspace
from mindpack.store.transaction import Transaction
from mindpack.text.line_ends import with_lf

if TYPE_CHECKING:
    from mindpack.merge.choices import Table

CHOICES_FILE = ".agents/mindpack-choices.toml"
_RULE_FILE = re.compile(
    r"(?:[^./][^/]*/)*(?:AGENTS\.md|(?:\.claude/)?CLAUDE\.md|GEMINI\.md|\.(?:cursor|windsurf)rules"
    r"|\.github/(?:copilot-instructions|instructions/.+)\.md|\.(?:claude|cursor)/rules/.+\.mdc?)"
)
_LARGEST_FILE = 1 << 20


class Checkout:
    def __init__(self, workspace: Workspace) -> None:
        self._transaction = cast(Transaction, workspace.loader)
        self._folder = self._transaction.folder
        self._matchers = {kind: Matcher(kind, self._choices) for kind in KINDS}
        self._line_matcher = Matcher(RULE, self._choices)

    def match(
        self, kind: Kind, incoming: Sequence[Record], local: Sequence[Record], whole: Sequence[Record] = ()
    ) -> list[Resemblance]:
        """Matches by the project's choices. Where a rule has no rival but a line of a file, `line` has it."""
        matches = self._matchers[kind].match(incoming, local, whole)
        if kind is not RULE or not incoming or not self._lines:
            return matches
        said = {line.id: line.claim for line in self._lines}
        for position, match in enumerate(self._line_matcher.match(incoming, self._lines, whole)):
            known = matches[position]
            if match.rivals and not (known.same or known.rivals) and incoming[position].claim not in said.values():
                line = match.rivals[0], said[match.rivals[0]]
                matches[position] = Resemblance(why=match.why, similar=known.similar, line=line)
        return matches

    def _choices(self) -> "Table":
        from mindpack.merge.choices import built_in, extended

        path = self._folder.project / CHOICES_FILE
        if os.path.isfile(path) and CHOICES_FILE in self._shared_files and git.is_in_tree(path, self._folder.project):
            return extended(self._transaction.read(path), path)
        return built_in()

    @cached_property
    def _shared_files(self) -> list[str]:
        project = self._folder.project
        if self._folder.is_global or (self._folder.named and not self._folder.settings.exists()):
            return []
        if not git.repository_root(project):
            return [name for name in ("AGENTS.md", "CLAUDE.md", CHOICES_FILE) if os.path.isfile(project / name)]
        try:
            return sorted(git.trackable(project))
        except git.GitError:
            # A mind works without git, and then no file is known to be shared.
            return []

    @cached_property
    def _lines(self) -> list[Rule]:
        found = list(filter(_RULE_FILE.fullmatch, self._shared_files))
        if not found:
            return []
        from mindpack.project.written import WrittenFiles

        written = WrittenFiles(self._transaction)
        return [line for name in found if not written.is_ours(name) for line in self._lines_in(name)]

    def _lines_in(self, name: str) -> Iterator[Rule]:
        """A rule for each paragraph or item that is not mindpack's, with its place for an id."""
        from mindpack.records.activation import activation_of
        from mindpack.text.advice import prose
        from mindpack.text.frontmatter import FrontMatter
        from mindpack.text.regions import DAMAGED, find_region

        path = self._folder.project / name
        if not (path.is_file() and git.is_in_tree(path, self._folder.project)) or path.stat().st_size > _LARGEST_FILE:
            return
        text = with_lf(self._transaction.read(path).decode("utf-8-sig", "replace"))
        region, front = find_region(text), FrontMatter(text)
        if any(block == DAMAGED for block, _ in region.blocks):
            return
        paths = activation_of(front, name)["paths"]
        # Blank lines stand in for what is left out, so that the others keep their numbers.
        ours = "\n" * (text.count("\n") - (region.before + region.after).count("\n"))
        body = "\n" * front.head.count("\n") + region.before.removeprefix(front.head) + ours + region.after
        for line in prose(body):
            yield Rule(f"{name}:{line.number}", "", line.text, document=name, headings=line.above, paths=paths)
