"""How many mistakes the library's triggers catch, and how much ordinary code they stop. See docs/triggers.md.

python benchmarks/triggers.py mistakes FILE.jsonl
python benchmarks/triggers.py replay FOLDER [--files 2000] [--seed 1]
python benchmarks/triggers.py commands FOLDER
"""

import json
import random
import re
from collections import Counter
from pathlib import Path

import click

from mindpack.library.install import read_core
from mindpack.records.innocent import is_innocent_path
from mindpack.records.kinds import WARNING
from mindpack.records.model import Warning
from mindpack.records.triggers import fires, stops

LANGUAGES = {
    "Python": ".py",
    "JavaScript": ".js .jsx .mjs .cjs",
    "TypeScript": ".ts .tsx",
    "Go": ".go",
    "Java": ".java",
    "Ruby": ".rb",
    "SQL": ".sql",
    "Terraform": ".tf",
    "YAML": ".yml .yaml",
}
LANGUAGE_OF = {suffix: language for language, suffixes in LANGUAGES.items() for suffix in suffixes.split()}
CI_FILES = r"/\.(?:github|circleci|gitlab-ci|travis)"
WARNINGS: list[Warning] = read_core()[1][WARNING]


def fired(on: str, text: str, path: str | None = None) -> dict[str, bool]:
    """Whether each warning that fires stops the call, by its id."""
    found = {w.id: [stops(w, one) for one in w.triggers if fires(one, on, text, path)] for w in WARNINGS}
    return {warning_id: any(outcomes) for warning_id, outcomes in found.items() if outcomes}


def written_by_hand(path: str, text: str) -> bool:
    """Tests are left out too: no trigger looks at them, so they would flatter the result."""
    generated = path.endswith(".d.ts") or max(map(len, text.splitlines()), default=0) > 2000
    return bool(text.strip()) and not generated and not is_innocent_path(path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--list", "listing", is_flag=True, help="Print each mistake that is missed.")
def mistakes(file: Path, listing: bool) -> None:
    """Each line has `warning` (an id), `on` and `text`, and for an edit `path`."""
    counts: Counter[str] = Counter()
    is_severe = {warning.id: warning.hard_constraint for warning in WARNINGS}
    for line in file.read_text().splitlines():
        mistake = json.loads(line)
        ids = fired(mistake["on"], mistake["text"], mistake.get("path"))
        caught = mistake["warning"] in ids
        severe = is_severe[mistake["warning"]]
        counts["mistakes"] += 1
        counts["caught by their own warning"] += caught
        counts["met by any warning"] += bool(ids)
        counts["severe"] += severe
        counts["severe and caught"] += severe and caught
        counts["severe and stopped"] += ids.get(mistake["warning"], False)
        if listing and not caught:
            print(f"--- {mistake['warning']} {mistake['on']} {mistake.get('path')} {list(ids)}\n{mistake['text']}")
    print(json.dumps(counts))


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--files", default=2000)
@click.option("--seed", default=1)
@click.option("--list", "listing", is_flag=True, help="Print each file that is stopped.")
def replay(folder: Path, files: int, seed: int, listing: bool) -> None:
    """Takes a random sample of the folder's source files, each as if an agent were writing it whole."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix in LANGUAGE_OF and path.is_file())
    random.Random(seed).shuffle(paths)
    seen: Counter[str] = Counter()
    stopped: Counter[str] = Counter()
    advised: Counter[str] = Counter()
    migrations = 0
    for path in paths:
        name, text = path.relative_to(folder).as_posix(), path.read_text(errors="replace")
        if not written_by_hand(name, text):
            continue
        warnings = fired("edit", text, name)
        stopping = list(filter(warnings.get, warnings))
        language = LANGUAGE_OF[path.suffix]
        seen[language] += 1
        stopped[language] += bool(stopping)
        advised[language] += bool(warnings) and not stopping
        migrations += any(stop.startswith("migration-") for stop in stopping)
        if listing and stopping:
            print(name, *stopping)
        if seen.total() == files:
            break
    print(f"{'':12}{'files':>8}{'stopped':>9}{'advised':>9}")
    for language, count in seen.most_common():
        print(f"{language:12}{count:8}{stopped[language]:9}{advised[language]:9}")
    print(f"{'All':12}{seen.total():8}{stopped.total():9}{advised.total():9}")
    print(f"{migrations} of those stopped met a warning about migrations.")


def command_lines(path: Path) -> list[str]:
    """The lines of a shell script, of a Makefile's recipes, or of a CI file's steps, and a package.json's scripts."""
    is_ci = path.suffix in (".yml", ".yaml") and re.search(CI_FILES, path.as_posix())
    if (
        not (is_ci or path.suffix in (".sh", ".bash") or path.name in ("Makefile", "package.json"))
        or not path.is_file()
    ):
        return []
    text = path.read_text(errors="replace").replace("\\\n", " ")
    if path.name == "package.json":
        scripts = "".join(re.findall(r'(?s)"scripts": \{(.*?)\n\s*\}', text))
        return re.findall(r'": "(.*)"', scripts.replace('\\"', '"'))
    if is_ci:
        steps = re.findall(r"(?m)^( *)(?:- )?(?:run|command|\w*script):(.*(?:\n\1 +(?! *[\w-]+:(?: |$)).*)*)", text)
        return [line.strip().removeprefix("- ") for _, step in steps for line in step.splitlines()]
    return [line.strip().lstrip("@") for line in text.splitlines() if path.suffix or line.startswith("\t")]


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--list", "listing", is_flag=True, help="Print each command that is stopped.")
def commands(folder: Path, listing: bool) -> None:
    """Takes each distinct line of the folder's scripts as if an agent were running it."""
    lines = {line for path in folder.rglob("*") for line in command_lines(path) if re.match(r"[\w./$].*\s\S", line)}
    counts: Counter[str] = Counter()
    for line in sorted(lines):
        warnings = fired("command", line)
        stopping = list(filter(warnings.get, warnings))
        counts.update(commands=1, stopped=bool(stopping), advised=bool(warnings) and not stopping)
        if listing and stopping:
            print(*stopping, line)
    print(json.dumps({name: int(count) for name, count in counts.items()}))


if __name__ == "__main__":
    main()
