"""Ways in which paid text could get out by accident."""

import pytest

import mindpack
from mindpack.licensing import vendor as vending
from tests.support import procedure, rule, snapshot, warning

PAID = "Reconcile the ledger against the acquirer settlement file every night"


def test_a_release_that_lacks_encrypt_is_refused_unless_it_is_meant_to_be_free(market):
    market.release("1")
    plain = market.build("2", encrypt=False)
    assert "--make-free" in market.vendor.refused("publish", plain)
    assert not any(b"charges" in data for data in snapshot(market.server.data).values())
    market.vendor("publish", plain, "--make-free")


def test_a_returning_customer_can_be_named(market):
    market.release("1")
    machine = market.machine("laptop")
    market.issue(machine)
    vending.cancel_license("Example Ltd", **market.place)
    second = market.issue(machine)
    assert vending.renew_license("Example Ltd", months=1, **market.place).id == second.id


@pytest.fixture
def mind(make_mind):
    """It has version 2 of a pack, which is licensed. Versions 1 and 3 are free, and lack the paid advice."""
    for version, advice in (("1", "Check"), ("2", PAID), ("3", "Check twice")):
        records = {
            "warnings": [warning("W1", "Drift", how_to_avoid=advice)],
            "procedures": [procedure("P1", "Pay back", "Find the order", task_type="refund")],
        }
        make_mind(f"v{version}", **records).export("acme/x", version, version, encrypt=version == "2")
    mind = make_mind(rules=[rule("G1", "Mine")])
    mind.import_pack("2")
    return mind


@pytest.mark.parametrize("route", ["update and remove", "keep both", "remove and go back"])
def test_an_edited_licensed_record_stays_licensed_under_a_free_release(route, mind):
    mind.edit("W1", how_to_avoid=f"{PAID}. Ours too.")
    if route == "remove and go back":
        mind.remove("acme/x")
        mind.import_pack("1")
    else:
        mind.import_pack("3", strategy="keep-both" if route == "keep both" else "keep-local")
    if route == "update and remove":
        mind.remove("acme/x")
    assert any(PAID in record.claim for record in mind.records())
    mind.export("me/x", "1", "out", include_inherited=True)
    assert PAID not in str(mindpack.inspect("out").records)


def test_held_licensed_text_cannot_be_proposed_as_ones_own(mind, make_mind):
    other = make_mind("other", warnings=[warning("W1", "Drift", how_to_avoid="Mine")])
    assert other.import_pack("2").held
    other.propose("rule", title="Nightly", statement=PAID)
    mind.propose("warning", title="Nightly job", search_terms=[PAID])
    assert other.drafts() == mind.drafts() == []


def test_a_licensed_answer_is_not_kept_for_after_its_pack_is_gone(mind):
    for _ in range(2):
        mind.note_question("How do we find missing payouts?", answer=PAID)
    mind.remove("acme/x")
    mind.consolidate()
    assert [doubt.remediation for doubt in mind.drafts()] == [""]


def test_a_tag_in_common_with_a_licensed_record_does_not_cost_a_lesson(mind):
    mind.propose(
        "rule", title="Local currency", statement="Receipts show the buyer's currency.", domain_tags=["refund"]
    )
    assert len(mind.drafts()) == 1
