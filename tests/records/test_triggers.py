import pytest

import mindpack
from mindpack.errors import InputError
from mindpack.records.model import Trigger
from mindpack.records.triggers import covers, fires
from tests.support import warning, write_files

INDEX = Trigger("edit", ("**/*.sql",), r"(?i)create\s+index", "(?i)concurrently")
FORCE = Trigger("command", (), r"git push .*--force", "--force-with-lease")
SOURCE = r"""
[[warnings]]
warning_id = "index"
title = "Index builds lock the table"
[[warnings.triggers]]
on = "edit"
paths = "**/*.sql"
match = '(?i)create\s+index'
unless = '(?i)concurrently'
fires = ["CREATE INDEX i ON t (a);"]
quiet = ["CREATE INDEX CONCURRENTLY i ON t (a);"]
"""


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("CREATE INDEX i ON t (a);", "db/1.sql", True),
        ("\ufeffcreate\r\nindex i", "1.SQL", True),
        ("CREATE INDEX CONCURRENTLY i ON t (a);", "db/1.sql", False),
        ("CREATE INDEX CONCURRENTLY i ON t (a);\nCREATE INDEX j ON t (b);", "db/1.sql", True),
        ("CREATE INDEX j ON t (b);\nCREATE INDEX CONCURRENTLY i ON t (a);", "db/1.sql", True),
        ("-- never CREATE INDEX here", "db/1.sql", False),
        ("CREATE INDEX i ON t (a);", "db/1.py", False),
        ("CREATE INDEX i ON t (a);", "tests/fixtures/1.sql", False),
    ],
)
def test_an_edit(text, path, expected):
    assert fires(INDEX, "edit", text, path) is expected
    assert not fires(INDEX, "command", text)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git push origin --force", True),
        ("git push origin \\\n --force", True),
        ("echo going && git push origin --force", True),
        ("git push origin --force-with-lease", False),
        ("grep -r 'git push origin --force' .", False),
        ("git commit -m 'Never git push origin --force'", False),
        ("cat > notes <<'END'\ngit push origin --force\nEND", False),
    ],
)
def test_a_command(command, expected):
    assert fires(FORCE, "command", command) is expected


def test_unless_can_reach_past_its_own_line():
    trigger = Trigger("edit", (), "ALTER", "(?s)lock_timeout.*")
    assert not fires(trigger, "edit", "SET lock_timeout = 1;\n\nALTER TABLE t")
    assert fires(trigger, "edit", "ALTER TABLE t;\nSET lock_timeout = 1;")


def test_a_trigger_can_be_meant_for_tests_comments_or_any_edit_of_a_file():
    assert fires(Trigger("edit", ("tests/**",), r"\.only\("), "edit", "it.only(", "tests/a.js")
    assert fires(Trigger("edit", (), "// @ts-ignore"), "edit", "// @ts-ignore\n", "a.ts")
    assert fires(Trigger("edit", ("vendor",)), "edit", "", "lib/vendor/a.go")


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.{js,ts}", "a/b.ts", "a/b.tsx"),
        ("db/*.sql", "db/a.sql", "x/db/a.sql"),
        ("./db/", "db/a/b.sql", "dbs/a.sql"),
        ("**/v[0-9]/*", "api/v2/a.go", "api/vx/a.go"),
        ("a+(b).c", "a+(b).c", "aab.c"),
    ],
)
def test_globs(glob, inside, outside):
    assert covers((glob,), inside) and not covers((glob,), outside)


def test_triggers_travel_from_source_to_a_mind_and_back(cli, tmp_path, make_mind):
    write_files(tmp_path / "src", {"w.toml": SOURCE})
    cli("build", tmp_path / "src", "--name", "acme/db", "--version", "1", "-o", "db.mindpack")
    mind = make_mind()
    mind.import_pack("db.mindpack")
    assert fires(mind.records()[0].triggers[0], "edit", "create index", "a.sql")
    cli("unpack", "db.mindpack", "copy")
    cli("build", "copy", "-o", "again")
    assert mindpack.verify("again").manifest.payload == mindpack.verify("db.mindpack").manifest.payload


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("CREATE INDEX i", "DROP INDEX i", "does not fire for 'DROP"),
        ("INDEX CONCURRENTLY", "INDEX", "is not quiet for"),
        ("create", "(?=create)", "RE2 refuses its 'match'"),
        (r"create\s+index", "x*", "even an empty text"),
        ('"edit"', '"save"', "triggers"),
        ('"edit"', '"command"', "only a trigger on an edit"),
        ("unless", "except", "'except' is not a field"),
    ],
)
def test_build_refuses_a_faulty_trigger(cli, tmp_path, old, new, said):
    write_files(tmp_path / "src", {"w.toml": SOURCE.replace(old, new, 1)})
    error = cli("build", tmp_path / "src", "--name", "acme/db", "--version", "1", code=1).stderr
    assert said in error and "w.toml" in error and "index" in error


def test_export_runs_the_examples_of_a_trigger_written_into_the_json(make_pack):
    with pytest.raises(InputError, match="W1, trigger 1: it does not fire"):
        make_pack(warnings=[warning("W1", "A", triggers=[{"on": "command", "match": "a", "fires": ["b"]}])])


@pytest.mark.parametrize("field", [{"triggers": ["on deploy"]}, {"trigger": "x"}, {"triggers": [{"event": 1}]}])
def test_another_programs_field_of_that_name_is_left_alone(make_mind, field):
    assert make_mind(warnings=[warning("W1", "A", **field)]).records()[0].triggers == ()


def test_a_glob_after_an_exclamation_mark_takes_files_out():
    assert covers(("!vendor", "*.py"), "app/a.py") and not covers(("!vendor", "*.py"), "app/vendor/a.py")
    assert covers(("!*.py",), "a.go") and not covers(("!*.py",), "a.py")
