import socket

import pytest
from sqlalchemy import select

from mindpack.cli import licensee as commands
from mindpack.errors import LicenseError, UsageError
from mindpack.licensing import community, routes
from mindpack.licensing import vendor as vending
from mindpack.licensing.proofs import Offer
from mindpack_registry import tables, upkeep
from tests.licensing.market import PACK
from tests.licensing.test_secrecy import all_bytes, all_cells, rotate
from tests.support import warning

LESSON = warning("W001", "Quokka queues drop acks", how_to_avoid="Ack after the commit.", source_episodes=["E77"])
OTHER = warning("W002", "Wombat clocks drift")


def candidates(market):
    return community.review_patterns("acme", home=market.vendor.home).candidates


def contributor(market, name, *warnings, **terms):
    customer = market.customer(name, **terms).learn(*warnings or [LESSON])
    assert customer.giving.contribute(confirm=True).sent
    return customer


def votes(market):
    with market.server.registry.database.read() as connection:
        return connection.execute(select(tables.votes)).all()


def test_one_licensee_counts_once_however_it_sends(market):
    machines = [market.machine(f"m{number}").learn(LESSON) for number in range(4)]
    shared, second = market.issue(*machines[:3]), market.issue(machines[3], licensee="EXAMPLE  Ltd.")
    for machine, info in zip(machines, (shared, shared, shared, second), strict=True):
        machine.activate(info)
        for _ in range(3):
            machine.giving.contribute(confirm=True)
    assert len(votes(market)) == 1
    with pytest.raises(UsageError, match="one customer"):
        market.issue(machines[0], licensee="An Alias")
    contributor(market, "second")
    assert not candidates(market)
    contributor(market, "third", LESSON | {"title": "quokka  queues drop ACKS.", "how_to_avoid": "Ack last."})
    (candidate,) = candidates(market)
    assert (candidate.licensees, [wording.licensees for wording in candidate.wordings]) == (3, [2, 1])


def test_only_approval_puts_a_pattern_in_the_community_pack(any_market):
    market, third = any_market, warning("W003", "Noise")
    big = contributor(market, "big", LESSON, OTHER, third, tier="enterprise")
    pro = contributor(market, "mid", LESSON, OTHER, third)
    rotate(market)
    contributor(market, "small", LESSON, OTHER, third, tier="starter")
    ids = {one.wordings[0].pattern["title"]: one.wordings[0].id for one in candidates(market)}
    assert ids["Noise"] in market.vendor("license", "community", "review", "acme").stdout
    reader = market.machine("reader")
    reader.activate(market.issue(reader, tier="enterprise"))
    reader.refused("install", "acme/community", code=1)

    market.vendor("license", "community", "reject", "acme", ids["Noise"])
    market.vendor("license", "community", "approve", "acme", ids[LESSON["title"]])
    reader("install", "acme/community")
    assert [one["title"] for one in reader.warnings.values()] == [LESSON["title"]]
    market.vendor("license", "community", "approve", "acme", ids[OTHER["title"]])
    reader("update")
    assert reader.locked == {"acme/community": "2"} and len(reader.warnings) == 2
    assert all(one["origin"]["licensed"] for one in reader.warnings.values())
    assert "needs Enterprise" in pro.refused("install", "acme/community")
    big.giving.contribute(confirm=True)
    assert not candidates(market) and not votes(market)
    assert b"quokka" not in (all_bytes(market.server.data) + all_cells(market.server)).lower()


def test_what_was_reworded_after_the_review_is_not_approved(market):
    senders = [contributor(market, name, LESSON | {"root_cause": name}) for name in "abc"]
    read = next(one for one in candidates(market)[0].wordings if one.pattern["root_cause"] == "a")
    senders[0].learn(LESSON | {"root_cause": "Something else"}).giving.contribute(confirm=True)
    market.vendor("license", "community", "approve", "acme", read.id, code=1)


def test_nothing_stored_names_or_links_a_contributor(market):
    customer = market.customer("Quiet Co").learn(LESSON, OTHER)
    log = upkeep.read_log(market.server.registry, 100)
    customer.giving.contribute(confirm=True)
    bad = market.signed(customer, Offer, license=customer.license.id, patterns=({"title": "x", "confidence": 1},))
    assert market.post(routes.CONTRIBUTIONS_PATH, bad, market.token).status_code == 400
    assert upkeep.read_log(market.server.registry, 100) == log
    one, two = votes(market)
    assert set(one) & set(two) == {one.tally}
    assert not any(word in repr([one, two]) for word in ("Quiet", "quiet", customer.license.id, "Quokka"))
    assert b"quokka" not in all_bytes(market.server.data).lower()


def test_only_the_vendor_sees_candidates(any_market):
    tokens = (None, any_market.server.token(), any_market.server.token("rival"), any_market.token)
    answers = [any_market.server.request("GET", routes.candidates_path("acme"), token) for token in tokens]
    assert [answer.status_code for answer in answers] == [401, 403, 403, 200]


def test_nothing_is_sent_without_contribute_and_a_yes(market, monkeypatch):
    market.release("1")
    customer = market.customer("shy").learn(LESSON, OTHER | {"draft": True})
    for command in (("install", PACK), ("update",), ("audit",), ("license", "status"), ("consolidate",)):
        customer(*command)
    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It used the network."))
        assert not customer.giving.contribute().sent
        refused = customer("contribute", code=2)
        assert LESSON["title"] in refused.stdout and "--yes" in refused.stderr
        shown = customer("contribute", "--dry-run", "--yes", "--json").json["patterns"]
        patch.setattr(commands, "interactive", lambda: True)
        assert "Nothing was sent" in customer("contribute", input="\n").stdout
    assert shown == {"W001": {"title": LESSON["title"], "how_to_avoid": LESSON["how_to_avoid"], "severity": 3}}
    assert not votes(market)
    monkeypatch.setattr(commands, "interactive", lambda: True)
    assert "Sent 1 pattern" in customer("contribute", "w001", input="y\n").stdout
    contributor(market, "second"), contributor(market, "third")
    assert [wording.pattern for wording in candidates(market)[0].wordings] == [shown["W001"]]


def test_both_ends_screen_a_contribution(market):
    private = LESSON | {"description": "Ask dana@shop-corp.io"}
    customer = market.customer("leaky").learn(private)
    assert "--redact" in customer.refused("contribute", "--yes", code=5)
    unscreened = market.signed(
        customer, Offer, license=customer.license.id, patterns=({"title": private["description"]},)
    )
    assert market.post(routes.CONTRIBUTIONS_PATH, unscreened).status_code == 422
    assert not votes(market)
    assert "dana" not in customer("contribute", "--redact", "--yes").stdout
    assert len(votes(market)) == 1


def test_only_a_running_licence_contributes(market):
    customer = market.customer("late", months=1).learn(LESSON)
    market.clock.set(2)
    with pytest.raises(LicenseError, match="expired"):
        customer.giving.contribute(confirm=True)
    vending.renew_license("late", **market.place)
    assert customer.giving.contribute(confirm=True).sent
