"""The agent hosts, each a row: the files that it reads, what it can express, and what hides a file from it."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

from mindpack.errors import UsageError
from mindpack.records.scope import without_braces
from mindpack.sync.documents import Document
from mindpack.sync.escaping import quoted
from mindpack.text.frontmatter import EVERYTHING

AGENTS = "AGENTS.md"
#: Where documents go that a host is only pointed to.
KNOWLEDGE = ".agents/knowledge"
#: Codex reads this much of all the AGENTS.md files on the way to a folder.
CODEX_BYTES = 32_768
#: The most always-on text that a host gets.
BUDGET = 24_576

_AGENT_SKILLS, _CLAUDE_SKILLS = ".agents/skills", ".claude/skills"
_WRITABLE = re.compile(r"[\w*.][\w*?/.\[\]()@+$-]*")


def _globs(document: Document) -> list[str]:
    """Without braces, since hosts split at commas. None at all if any could be more than a glob to a host."""
    globs = without_braces(document.paths) or []
    safe = all(_WRITABLE.fullmatch(glob) and "---" not in glob and glob not in EVERYTHING for glob in globs)
    return sorted(set(globs)) if safe and document.activation == "paths" else []


def _described(document: Document) -> list[str]:
    return [f"description: {quoted(document.when)}"] if document.when and document.activation != "manual" else []


def _for_claude(document: Document) -> list[str] | None:
    globs = _globs(document)
    return ["paths:", *(f'  - "{glob}"' for glob in globs)] if globs else None


def _for_cursor(document: Document) -> list[str] | None:
    globs = _globs(document)
    if document.activation == "paths":
        # Cursor's own editor writes globs without quotes, though YAML would want them.
        return [*_described(document), f"globs: {','.join(globs)}", "alwaysApply: false"] if globs else None
    return [*_described(document), "alwaysApply: false"]


def _for_copilot(document: Document) -> list[str] | None:
    globs = _globs(document)
    return [*_described(document), f'applyTo: "{",".join(globs)}"'] if globs else None


class Host(Struct, frozen=True, kw_only=True):
    target: str
    skills: tuple[str, ...] = (_AGENT_SKILLS,)
    #: The file, shared with people's own text, that gets its blocks. With none, each block is a file of `rules`.
    shared: str = ""
    #: Where a rule file of ours goes, by its name, and the front matter of one that is always on.
    rules: str = ""
    always: tuple[str, ...] = ()
    #: The front matter that says when a document applies, or None if the host has no way to say it.
    front: Callable[[Document], list[str] | None] = lambda document: None
    #: The files that it always loads, with whatever they link to or include.
    loads: tuple[str, ...] = ()
    #: A pattern for the other files of people's that it finds by itself.
    finds: str = ""
    #: A file that makes it load AGENTS.md, for a host that only falls back on that, and what the file says.
    bridge: tuple[str, str] | None = None
    #: Its settings, which may name AGENTS.md as a file to load.
    settings: str = ""
    #: A file that it reads in place of AGENTS.md.
    hidden_by: str = ""


#: A host gets no copy of a shared file that it loads, and that a row before it has filled.
HOSTS = (
    Host(target="agents-md", shared=AGENTS, loads=(AGENTS,), finds=r"/AGENTS\.md$", hidden_by="AGENTS.override.md"),
    Host(
        target="copilot",
        shared=".github/copilot-instructions.md",
        rules=".github/instructions/{}.instructions.md",
        front=_for_copilot,
        loads=(".github/copilot-instructions.md",),
        finds=r"^\.github/instructions/",
    ),
    Host(
        target="gemini",
        shared="GEMINI.md",
        loads=("GEMINI.md",),
        finds=r"/GEMINI\.md$",
        settings=".gemini/settings.json",
    ),
    Host(
        target="claude",
        skills=(_CLAUDE_SKILLS,),
        rules=".claude/rules/{}.md",
        front=_for_claude,
        loads=("CLAUDE.md", ".claude/CLAUDE.md"),
        finds=r"/CLAUDE\.md$|^\.claude/rules/",
        bridge=(".claude/CLAUDE.md", f"@../{AGENTS}"),
        hidden_by="CLAUDE.local.md",
    ),
    Host(
        target="cursor",
        rules=".cursor/rules/{}.mdc",
        always=("alwaysApply: true",),
        front=_for_cursor,
        loads=(AGENTS, ".cursorrules"),
        finds=r"/AGENTS\.md$|(?:^|/)\.cursor/rules/",
    ),
    Host(target="skills", skills=(_AGENT_SKILLS, _CLAUDE_SKILLS)),
)

#: The same for every project of a user, as paths from their home folder. Cursor keeps a user's rules in no file.
USER_HOSTS = (
    Host(target="agents-md", shared=".codex/AGENTS.md", hidden_by=".codex/AGENTS.override.md"),
    Host(
        target="copilot",
        rules=".copilot/instructions/{}.instructions.md",
        always=('applyTo: "**"',),
        front=_for_copilot,
    ),
    Host(target="gemini", shared=".gemini/GEMINI.md"),
    Host(target="claude", skills=(_CLAUDE_SKILLS,), rules=".claude/rules/{}.md", front=_for_claude),
    Host(target="cursor"),
    HOSTS[-1],
)


def targets_named(names: Iterable[str]) -> tuple[str, ...]:
    """Takes any letter case, and several names with commas between."""
    words = [re.sub("[._]", "-", word) for name in names for word in name.lower().replace(",", " ").split()]
    known = sorted(host.target for host in HOSTS)
    if unknown := [word for word in words if word not in known]:
        raise UsageError(f"{unknown[0]!r} is not a sync target.", f"The targets are: {', '.join(known)}.")
    return tuple(sorted(set(words)))
