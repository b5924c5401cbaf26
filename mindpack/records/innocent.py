"""What only looks like a mistake: tests, fixtures, prose, comments, and commands that search for a pattern or quote it.

The hook imports this before a tool runs. Patterns are left as text, so that only those in use are compiled.
"""

import re
from functools import lru_cache

_FOLDERS = frozenset(
    "test tests spec specs __tests__ __mocks__ __snapshots__ testdata fixture fixtures __fixtures__ e2e".split()
)
_PROSE = frozenset("md mdc mdx markdown rst adoc".split())
_TEST_NAME = r"^test_|^(?:conftest|tests?)\.|[._-](?:test|spec)s?\.|\.(?:cy|stories)\.|[a-z0-9]Tests?\."
#: `-- +goose Down` and `-- migrate:down` are read by migration tools, and so are not comments.
_COMMENT_LINE = r"(?m)\n[ \t]*+(?:#(?![!\[a-z])|//|--(?!\S| \+\w| migrate:)|/\*(?!.*\*/\s*\S)|\*(?: (?!\*)|/|$)).*"
_STARTS_WITH_COMMENT = r"(?:\(\?[a-z]+\)|\(\?:|\(|\^|\\s[*+]?)*(?:#|//|/\\\*)"

#: Programs that only show, find or record the text that they are given.
_QUOTING = frozenset("grep egrep fgrep rg ag ack echo printf cat tee man which".split())
_QUOTING_GIT = frozenset("log grep show diff blame".split())
_SHELL_TOKEN = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|&&|\|\||[;|\n]|[^'"\\;|&\n]+|."""
_HEREDOC = r"""<<-?[ \t]*['"]?(\w+)"""
_MESSAGE = r"""(?s)(\s(?:-[a-z]*m|--message|--body|--title)[ =]?)(?:'[^']*'|"(?:[^"\\]|\\.)*")"""


def is_innocent_path(path: str) -> bool:
    """Whether the file is a test, a fixture, prose, or one of mindpack's own records."""
    *folders, name = path.split("/")
    return (
        not _FOLDERS.isdisjoint(map(str.lower, folders))
        or name.rpartition(".")[2].lower() in _PROSE
        or ".agents/mindpack/" in path
        or bool(re.search(_TEST_NAME, name))
    )


def names_innocent_files(glob: str) -> bool:
    """Whether a trigger with this glob is meant for such files, as `tests/**` or `*.md` is."""
    sample = glob.replace("*", "x").replace("{", "").replace("}", "")
    return is_innocent_path(sample) or is_innocent_path(f"{sample}/x")


def is_about_comments(pattern: str) -> bool:
    """A pattern that starts with a comment's marker, as `# type: ignore` does, is meant to see comments."""
    return bool(re.match(_STARTS_WITH_COMMENT, pattern))


@lru_cache(maxsize=8)
def meant(on: str, text: str, with_comments: bool) -> str:
    """What a trigger sees of a text. In an edit, each line that is only a comment is left empty."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if on == "command":
        return what_runs(text)
    # `re` finds a line feed far more quickly than the start of a line.
    return re.sub(_COMMENT_LINE, "\n", f"\n{text}")[1:] if on == "edit" and not with_comments else text


def what_runs(command: str) -> str:
    """The command with a line for each pipeline, less its searches, its messages and the text that it only prints."""
    if "<<" in command:
        command = _without_written_heredocs(command)
    pipelines = [[""]]
    for token in re.findall(_SHELL_TOKEN, command.replace("\\\n", " "), re.DOTALL):
        if token in ("&&", "||", ";", "\n"):
            pipelines.append([""])
        elif token == "|":
            pipelines[-1].append("")
        else:
            pipelines[-1][-1] += token
    return "\n".join(
        "|".join(map(_without_message, stages)).strip() for stages in pipelines if not _only_quotes(stages)
    )


def _without_written_heredocs(command: str) -> str:
    """Leaves out each body that goes to a file or a message. One that another program reads is run by it."""
    lines, kept, at = command.split("\n"), [], 0
    words = [line.lstrip(" \t") for line in lines]
    last = {word: number for number, word in enumerate(words)}
    while at < len(lines):
        line, end = lines[at], at
        if (start := re.search(_HEREDOC, line)) and last.get(start[1], 0) > at:
            end = words.index(start[1], at + 1)
        is_written = end > at and re.search(r"\b(?:cat|tee|git|gh)\b[^|;&]*<<[^|]*$", line)
        kept += [line] if is_written else lines[at : end + 1]
        at = end + 1
    return "\n".join(kept)


def _only_quotes(stages: list[str]) -> bool:
    """What is echoed into another program is run by it. What a search finds is only passed on."""
    words = stages[0].split()
    if not words or words[0].startswith("#"):
        return True
    program = words[0].rpartition("/")[2]
    if program == "git":
        return not _QUOTING_GIT.isdisjoint(words[1:2])
    return program in _QUOTING and (len(stages) == 1 or program not in ("echo", "printf", "cat"))


def _without_message(stage: str) -> str:
    words = stage.split()
    if words[:1] in (["git"], ["gh"]):
        return re.sub(_MESSAGE, r"\1''", stage)
    return f" {words[0]} " if words and "grep" in words[0] else stage
