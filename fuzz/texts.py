"""Files that people type: a pack's source, mindpack.toml, the lockfile, and rule files to ingest."""

import re

from msgspec.structs import replace

from fuzz.samples import knowledge, must_accept
from fuzz.targets import Target
from mindpack.files import decode_text
from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.project.lockfile import Lock, Locked, Pin, differences, read_lock, render_lock
from mindpack.project.settings import RegistryEntry, Sync, Wanted, edit_settings, read_settings
from mindpack.records.graph import check_procedure
from mindpack.records.kinds import by_kind, kind_of
from mindpack.source.reader import parse_document
from mindpack.source.toml import MANIFEST_FILE, read_about, read_toml, record_data, render_about
from mindpack.source.writer import document_text, source_files
from mindpack.text.toml import toml_table
from tests.support import derived_key

_TOML_WORDS = (*"[]{}.,=\"'#9\n", '"""', "\r\n", "\\u0000", "\nx = 1\n", "nan", "2027-01-01", "true", "0x", "a.")
_HEAD = render_about(About("a/b", "1.0", "About it", credits=("c",)))
_ROOT = "sha256:" + "ab" * 32


def _records(text: str) -> list:
    about, found = read_toml(text, MANIFEST_FILE, True, lambda folder: ())
    read_about(about, MANIFEST_FILE)
    return [record for record, _, _ in found]


def _source(data: bytes) -> None:
    records = _records(decode_text(data, MANIFEST_FILE))
    for record in records:
        check_procedure(record)
    tables = (toml_table(kind_of(record).plural, record_data(record)) for record in records)
    with must_accept():
        assert by_kind(_records(_HEAD + "".join(tables))) == by_kind(records)
    codec.encode(codec.to_columns(by_kind(records)))


def _sources() -> list[bytes]:
    head, files = _HEAD, {file.path: file.content.decode() for file in source_files(knowledge())}
    short = '[[procedure]]\nprocedure_id = 1\nname = "N"\nsteps = ["a", {action = "b"}]\n'
    return [(head + text).encode() for text in (*files.values(), short)]


def _settings(data: bytes) -> None:
    """An edit sets what it was asked to, and changes nothing else."""
    have = read_settings(data)
    packs = {"new/pack": Wanted(">=1", ("rules",)), "a/b": Wanted("<9"), "c/d": None}
    registries, sync = {"new": RegistryEntry("https://new.example", _ROOT)}, Sync(("claude",), ("a1",))
    edited = edit_settings(data, packs=packs, registries=registries, sync=sync)
    with must_accept():
        now = read_settings(edited)
    assert now.packs == {name: wanted for name, wanted in (have.packs | packs).items() if wanted}
    assert (now.registries, now.sync) == (have.registries | registries, sync)


def _settings_files() -> list[bytes]:
    source = f'url = "https://a.example"\nroot = "{_ROOT}"\nnamespaces = ["a"]\n'
    texts = [
        f'# mine\n[packs]\n"a/b" = ">=1" # why\n"c/d" = {{ scope = ["rules"] }}\n[registries.team]\n{source}',
        '[packs."a/b"]\nversion = "1"\n[sync]\ntargets = ["agents"]\n[packs."c/d"]\n',
        'packs = { "a/b" = "*", "c/d" = "1" }\nsync.packs-only = false\nregistries = {}\n',
        f'packs."a/b".version = "1"\nregistries.team.url = "u"\npacks."c/d" = "2"\nregistries.team.root = "{_ROOT}"',
    ]
    return [text.encode() for text in texts]


def _lockfile(data: bytes) -> None:
    lock = read_lock(data)
    differences({name: Wanted(">=1") for name in lock.packs}, lock)
    with must_accept():
        assert replace(read_lock(render_lock(lock, like=data)), format=lock.format) == lock


def _lockfiles() -> list[bytes]:
    key = derived_key("publisher").public.line
    locked = Locked(version="1.0", sha256="cd" * 32, signer=key, wanted="~=1.0,!=1.1", scope=("rules",), highest="2")
    return [render_lock(Lock(1, {"a": Pin(_ROOT, key, (key,))}, {"a/b": locked}, {"a/c": "1.0"}))]


def _ingest(data: bytes) -> None:
    """Whatever is read can be packed, and is written back with every line."""
    text = re.sub(r"\r\n?", "\n", decode_text(data, "rules.md").replace("\0", ""))
    if records := [one.record for one in parse_document(text, "src/rules.md")]:
        assert document_text(records).split() == text.split()
        codec.encode(codec.to_columns(by_kind(records)))


def _rule_files() -> list[bytes]:
    texts = [
        "---\nglobs: [src/{a,b}/*.py]\nname: style\n---\n# Style\nYou are an expert.\n\n"
        "## Never\n- Use `eval`\n  - at all\n",
        "## Release\n1. Run the tests\n```sh\nmake\n```\n2. Tag it\n\n"
        "> **Warning:** never force-push.\n\n|a|b|\n|-|-|\n|1|2|",
        "# Lessons\n## Cache went stale\n**Problem:** it broke.\n"
        "**Cause:** no expiry.\n**Fix:** set one.\n<!-- note -->",
        "<rules>\nAlways pin versions\n• Prefer small changes\n</rules>\n=== Tests ===\n@docs/more.md\n必须先写测试。",
        'const codeStyle = [\n"Use tabs for indents",\n];\n',
        '{"rules": {"codeStyle": ["Always use tabs here", {"a": 1}]}}',
    ]
    return [text.encode() for text in texts]


_MARKDOWN_WORDS = (
    *"#>*_`|[({<:, \t\n\r",
    "- ",
    "1. ",
    "\n- ",
    "\n# ",
    "```\n",
    "<!--",
    "---\n",
    "\\ud800",
    "&a ",
    "never ",
)

SOURCE = Target(_source, _sources, _TOML_WORDS)
SETTINGS = Target(_settings, _settings_files, (*_TOML_WORDS, "\n[packs]\n", "\n[sync]\n", "\n[registries]\n"))
LOCKFILE = Target(_lockfile, _lockfiles, (*_TOML_WORDS, "===", ".*", "\\u007f"))
INGEST = Target(_ingest, _rule_files, _MARKDOWN_WORDS)
