"""The docs are followed word for word."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.docs.reference import DOCS, PAGES, all_commands
from tests.install.conftest import owner  # noqa: F401
from tests.support import repository

ROOT = DOCS.parent
MARKDOWN = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = {context.command_path: context for context in all_commands()}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text("utf-8"))


def run(*command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | variables
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("page", [page for page in MARKDOWN if blocks(page, "sh")], ids=lambda page: page.name)
def test_a_guides_commands_work_from_an_empty_folder(page):
    run("bash", "-exo", "pipefail", "-c", "\n".join(blocks(page, "sh")))


def test_the_python_guide_runs():
    output = run(sys.executable, "-c", "\n".join(blocks(DOCS / "python.md", "python")))
    assert "acme/backend:G001 Retry at most 3 times. True 0.5" in output


def test_the_demo_runs():
    output = run(sys.executable, ROOT / "examples/demo.py")
    assert "at most {+3+} times" in output
    assert "teammate$ mindpack install acme/backend" in output
    assert "Use pnpm" in output.partition("clone$ mindpack-hook")[2]


@pytest.mark.parametrize("name", PAGES)
def test_the_generated_pages_are_current(name):
    assert (DOCS / name).read_text("utf-8") == PAGES[name](), "Run `make reference`."


@pytest.mark.parametrize("page", [*MARKDOWN, ROOT / "keys/README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```$|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], anchor


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in readme] == []


def check_spelling(line):
    """Fails if the line names a command or an option that does not exist."""
    words = shlex.split(line, comments=True)
    words = words[: min((words.index(mark) for mark in ("|", ">", "<", "&&", "&") if mark in words), default=None)]
    path = words.pop(0)
    while words and isinstance(COMMANDS[path].command, click.Group) and not words[0].startswith("-"):
        path = f"{path} {words.pop(0)}"
        assert path in COMMANDS, line
    known = {flag for param in COMMANDS[path].command.params for flag in (*param.opts, *param.secondary_opts)}
    assert {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)} <= known | {"--help"}, line


@pytest.mark.parametrize("path", COMMANDS)
def test_every_command_has_json_and_a_valid_example(path):
    command = COMMANDS[path].command
    assert "--json" in command.get_help(COMMANDS[path])
    lines = [line for line in command.example.splitlines() if line.startswith("mindpack")]
    assert path in command.example
    for line in lines:
        check_spelling(line)


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_commands_that_cannot_be_run_unattended_are_at_least_spelled_right(page):
    for block in blocks(page, "text"):
        for line in re.findall(r"(?m)^mindpack(?:-registry)? [a-z].*", block.replace("\\\n", " ")):
            check_spelling(line)


def test_the_shell_completes_commands_and_choices():
    def complete(text):
        words = {"COMP_WORDS": text, "COMP_CWORD": str(text.count(" "))}
        return re.findall(r"plain,(.*)", run("mindpack", _MINDPACK_COMPLETE="bash_complete", **words))

    assert complete("mindpack exp") == ["export"]
    assert complete("mindpack import x --strategy keep") == ["keep-local", "keep-both"]
    assert "complete -o nosort" in run("mindpack", _MINDPACK_COMPLETE="bash_source")


def test_the_architecture_page_leads_from_every_command_to_code_that_exists():
    page = (DOCS / "architecture.md").read_text("utf-8")
    assert [path for path in COMMANDS if re.fullmatch(r"mindpack \S+", path) and f"`{path[9:]}`" not in page] == []
    assert [name for name in re.findall(r"`([\w/]+\.py)`", page) if not (ROOT / "mindpack" / name).exists()] == []


def test_the_readmes_first_commands_stop_the_mistake_that_it_shows(owner, tmp_path):  # noqa: F811
    commands, told = blocks(ROOT / "README.md", "text")[:2]
    source = owner("acme/rules")
    source.release("1.0", {"style.md": "- Keep money in cents.\n"})
    project = repository(tmp_path / "project", {"acme.pub": source.key.public.line})
    script = re.sub(r"git\+https://\S+", f"git+{source.root.as_uri()}", commands.partition("\n")[2])
    write = {"file_path": "db/1.sql", "content": "CREATE INDEX i ON orders (paid_at);"}
    event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": write})
    output = run("bash", "-ec", f"cd {project}\n{script}echo {shlex.quote(event)} | mindpack-hook")
    assert [line for line in told.splitlines() if line.strip(".") not in output] == []
    assert any("in cents" in path.read_text() for path in project.glob(".claude/rules/*"))
