import hashlib

import msgspec
import pytest

from mindpack import Mind
from mindpack.library.install import read_core
from mindpack.records import triggers
from mindpack.records.kinds import WARNING
from mindpack.records.reading import check_triggers
from mindpack.records.triggers import fires
from tests.library.data import osv
from tests.support import stored

WARNINGS = [warning for warning in read_core()[1][WARNING] if warning.triggers]


def stops(path, text):
    return {w.id for w in WARNINGS for t in w.triggers if triggers.stops(w, t) and fires(t, "edit", text, path)}


def met(path, text):
    return {w.id for w in WARNINGS for t in w.triggers if fires(t, "edit", text, path)}


def count_triggers(mind):
    return sum(len(record.get("triggers", ())) for record in stored(mind, "warning").values())


def test_every_trigger_has_examples_of_both_kinds_and_passes_them():
    assert len(WARNINGS) >= 80
    for warning in WARNINGS:
        assert all(trigger.fires and trigger.quiet for trigger in warning.triggers), warning.id
        check_triggers(warning)


def test_every_trigger_on_an_edit_names_its_files_by_globs():
    """A misspelt name of a group would otherwise be taken for a file's name."""
    for warning in WARNINGS:
        for trigger in warning.triggers:
            assert bool(trigger.paths) == (trigger.on == "edit"), warning.id
            assert all(glob.startswith(("**/", "!**/")) for glob in trigger.paths), warning.id


def test_changed_triggers_have_a_new_version():
    """Minds refuse other content under a version that they have. Raise it in pack.toml, then update this test."""
    digest = hashlib.sha256(msgspec.json.encode({w.id: w.triggers for w in WARNINGS}, order="sorted")).hexdigest()[:12]
    assert (read_core()[0].version, digest) == ("2027.0.2", "d9fce6623655")


def test_install_keeps_every_trigger_and_screening_holds_none(make_mind):
    mind = Mind(make_mind().path)
    report = mind.install_library()
    assert not report.held and not report.findings
    assert count_triggers(mind) == sum(len(warning.triggers) for warning in WARNINGS)


def test_a_full_build_keeps_every_trigger(build, make_mind):
    mind = make_mind()
    mind.import_pack(build([osv(1)])[0].path)
    assert count_triggers(mind) == sum(len(warning.triggers) for warning in WARNINGS)


@pytest.mark.parametrize("path", ["db/migrations/0042_orders.sql", "V7__add_column.sql", "db/000003_paid.up.sql"])
def test_a_plain_index_is_stopped_and_its_correction_passes(path):
    assert stops(path, "CREATE INDEX i ON orders (paid_at);") == {"migration-index-blocks-writes"}
    assert not stops(path, "CREATE INDEX CONCURRENTLY i ON orders (paid_at);")


@pytest.mark.parametrize("path", ["db/000003_fax.down.sql", "migrations/fax/down.sql", "tests/fixtures/a.sql", "a.md"])
def test_undoing_a_migration_or_quoting_one_is_no_mistake(path):
    text = "ALTER TABLE users DROP COLUMN fax;"
    assert met("db/000003_fax.up.sql", text) and not met(path, text)


@pytest.mark.parametrize(
    ("path", "stopped"),
    [
        ("migrations/sqlite/2_paid.sql", False),
        ("migrations/2_paid.mysql.sql", False),
        ("db/U2__paid.sql", False),
        ("revert/paid.sql", False),
        ("migrations/postgresql/2_paid.sql", True),
        ("migrations/2_countdown.sql", True),
        ("migrations/2_oauth2_tokens.sql", True),
        ("migrations/20260101_users_by_town.sql", True),
    ],
)
def test_an_index_is_stopped_unless_the_path_shows_that_it_blocks_nobody(path, stopped):
    assert bool(stops(path, "CREATE INDEX i ON orders (paid_at);")) == stopped


@pytest.mark.parametrize("text", ["ALTER TABLE users DROP COLUMN fax;", "ALTER TABLE users RENAME COLUMN a TO b;"])
def test_what_may_be_the_right_last_step_is_advised_in_a_file_and_stopped_in_production(text):
    assert met("db/2.sql", text) and not stops("db/2.sql", text)
    command = f'psql "$PROD_URL" -c "{text}"'
    assert any(triggers.stops(w, t) and fires(t, "command", command) for w in WARNINGS for t in w.triggers)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("shop/orders.py", """db.execute(f"SELECT * FROM orders WHERE ref = '{ref}'")"""),
        ("src/orders.ts", "db.query(`SELECT * FROM orders WHERE ref = '${ref}'`)"),
        ("orders.go", """db.Query(fmt.Sprintf("SELECT * FROM orders WHERE ref = '%s'", ref))"""),
        ("src/main/java/Orders.java", """jdbc.query("SELECT * FROM orders WHERE ref = '" + ref + "'")"""),
        ("app/models/order.rb", """Order.where("ref = '#{ref}'")"""),
    ],
)
def test_one_mistake_is_stopped_in_each_language(path, text):
    assert stops(path, text) == {"sql-string-building"}
