"""Files that people type: a pack's source, mindpack.toml, the lockfile, and rule files to ingest."""

from contextlib import nullcontext

from msgspec.structs import replace

from fuzz.samples import knowledge, must_accept
from fuzz.targets import Target
from mindpack.files import decode_text
from mindpack.hosts.blocks import Block
from mindpack.hosts.extracting import extract
from mindpack.hosts.skills import metadata_of, read_family, skills_of
from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.project.lockfile import Lock, Locked, Pin, differences, read_lock, render_lock
from mindpack.project.settings import RegistryEntry, Sync, Wanted, edit_settings, read_settings
from mindpack.records.graph import check_procedure
from mindpack.records.kinds import PROCEDURE, kind_of
from mindpack.source.toml import MANIFEST_FILE, parse_source, render_source
from tests.support import derived_key

_TOML_WORDS = (*"[]{}.,=\"'#9\n", '"""', "\r\n", "\\u0000", "\nx = 1\n", "nan", "2027-01-01", "true", "0x", "a.")
_ROOT = "sha256:" + "ab" * 32


def _source(data: bytes) -> None:
    about, found = parse_source({MANIFEST_FILE: decode_text(data, MANIFEST_FILE)}, "source", check_procedure)
    with must_accept():
        assert parse_source(render_source(about, found), "again") == (about, found)
    codec.encode(codec.to_columns(found))


def _sources() -> list[bytes]:
    files = render_source(About("a/b", "1.0", "About it", credits=("c",)), knowledge())
    head = files.pop(MANIFEST_FILE)
    short = '[[procedure]]\nprocedure_id = 1\nname = "N"\nsteps = ["a", {action = "b"}]\n'
    return [(head + text).encode() for text in (*files.values(), short)]


def _settings(data: bytes) -> None:
    """An edit sets what it was asked to, and changes nothing else."""
    have = read_settings(data)
    packs = {"new/pack": Wanted(">=1", ("rules",)), "a/b": Wanted("<9"), "c/d": None}
    registries, sync = {"new": RegistryEntry("https://new.example", _ROOT)}, Sync(("claude",), True)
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
        assert read_lock(render_lock(lock, like=data)) == lock


def _lockfiles() -> list[bytes]:
    key = derived_key("publisher").public.line
    locked = Locked(version="1.0", sha256="cd" * 32, signer=key, wanted="~=1.0,!=1.1", scope=("rules",), highest="2")
    return [render_lock(Lock(1, {"a": Pin(_ROOT, key, (key,))}, {"a/b": locked}, {"a/c": "1.0"}))]


def _ingest(data: bytes) -> None:
    text = decode_text(data, "AGENTS.md").replace("\0", "")
    if family := "mindpack-procedure" in metadata_of(text):
        records = [read_family(text, sibling=lambda name: text)]
        check_procedure(records[0])
    else:
        records = [found.record for found in extract(text, "src/AGENTS.md", nested=True).found]
    for record in records:
        named = replace(record, **{kind_of(record).id_field: "1"})
        # A family of skills is checked when it is packed, and what is extracted has to fit as it is.
        with nullcontext() if family else must_accept():
            codec.encode(codec.to_columns({kind_of(record): [named]}))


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
    for skill in (skills_of(procedure)[0] for procedure in knowledge()[PROCEDURE]):
        texts.append(Block("\n".join([*skill.front, ""]), skill.lines, "", {}).text("\n"))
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
