"""What is copied, changed or replayed opens nothing."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from mindpack.keyring.keys import Keys
from mindpack.licensing import proofs, routes
from mindpack.licensing import vendor as vending
from mindpack.licensing.claims import attest
from mindpack.licensing.requests import Installation
from mindpack.licensing.store import Licenses
from mindpack.pack.opening import Signed
from mindpack.remote import protocol
from mindpack_registry import copies
from tests.licensing.market import MARK, PACK
from tests.registry.harness import PUBLISHER, sealed, static_files
from tests.support import derived_key, snapshot


@pytest.fixture
def pack(market):
    return Path(market.release("1"))


@pytest.fixture
def buyer(market, pack):
    return market.customer("buyer")


@pytest.fixture
def other(market):
    machine = market.machine("other")
    machine("trust", "add", "acme", PUBLISHER.public.line)
    return machine


def test_a_licence_is_all_that_a_private_registry_needs(market, buyer):
    assert "Installed acme/modes 1" in buyer("install", PACK).stdout
    assert buyer.rules[f"{PACK}:G1"]["origin"]["licensed"]
    assert buyer("registry", "list", "--json").json["registries"][0]["own"] is False
    shutil.rmtree(buyer.mind)
    buyer("install", "--frozen", "--offline")
    assert buyer.rules


def test_a_copied_pack_licence_or_grant_is_useless(market, pack, buyer, other):
    grant = vending.grant_releases("buyer", pack, **market.place).path
    buyer("install", PACK)
    other.clone(buyer)
    other("login", market.server.url, input=market.server.token())
    for command in (("import", pack), ("license", "activate", buyer.license.path), ("license", "activate", grant)):
        assert "mindpack license request" in other.refused(*command)
    assert "mindpack license request" in other.refused("install")
    for folder in ("licenses", "grants"):
        shutil.copytree(buyer.home / folder, other.home / folder)
    for command in (("import", pack), ("install",), ("license", "query", "payments"), ("contribute", "--yes")):
        assert "mindpack license request" in other.refused(*command)
    assert MARK not in other("inspect", pack).output
    other.activate(market.issue(other, licensee="other"))
    other("install")


def test_the_registry_wants_proof_of_the_installations_key(market, pack, buyer, other):
    mine = {"license": buyer.license.id}
    asks = {
        routes.STANDING_PATH: (proofs.StandingAsk, mine),
        routes.KEYS_PATH: (proofs.KeyAsk, mine | {"sha256": Signed(pack.read_bytes()).sha256}),
        routes.QUERY_PATH: (proofs.QueryAsk, mine | {"text": "payments", "limit": 5, "filters": {}}),
        routes.CONTRIBUTIONS_PATH: (proofs.Offer, mine | {"patterns": ({"title": "A pattern"},)}),
    }
    for path, (kind, fields) in asks.items():
        good = market.signed(buyer, kind, **fields)
        assert market.post(path, good).status_code == 200
        assert market.post(path, market.signed(other, kind, **fields)).status_code == 403
        for change in ({"registry": "sha256:" + "0" * 64}, {"time": "2020-01-01T00:00:00Z"}, {"license": "0" * 16}):
            assert market.post(path, market.signed(buyer, kind, **fields | change)).status_code == 403
            changed = msgspec.structs.replace(good, claim=msgspec.structs.replace(good.claim, **change))
            assert market.post(path, changed).status_code == 400
        assert market.post(path, {}).status_code == 400


def test_a_pass_reads_its_own_packs_and_nothing_else(market, pack, buyer, other):
    free, foreign = sealed("acme/internal"), sealed("rival/plans")
    for data in (free, foreign):
        market.server.publish(data)

    def status(path, machine=buyer):
        token = proofs.pass_token(market.signed(machine, proofs.Pass, licenses=(buyer.license.id,)))
        return market.server.request("GET", path, token).status_code

    own = protocol.file_path(Signed(pack.read_bytes()).sha256)
    assert (status(own), status(own, other)) == (200, 403)
    assert {status(protocol.file_path(Signed(data).sha256)) for data in (free, foreign)} == {403}
    assert {status(path) for path in ("/", "/metrics", protocol.SEARCH_PATH, protocol.pack_path(PACK))} == {401}
    copies.mirror(market.server.registry, www := market.folder / "www")
    telling = [path for path in www.rglob("*.json") if b"rival" in path.read_bytes()]
    assert len(telling) == 2 and {status(f"/{path.relative_to(www)}") for path in telling} == {403}
    assert "read-only token" in buyer.refused("install", "acme/internal")


def test_only_the_namespaces_key_and_token_register_a_licence(market, buyer):
    claim = Licenses.issued(market.vendor.home).get(buyer.license.id).claim
    better, path = msgspec.structs.replace(claim, tier="enterprise", revision=2), routes.licenses_path("acme")
    assert market.post(path, attest(better, derived_key("forger")), market.token).status_code == 403
    assert market.post(path, attest(better, PUBLISHER)).status_code == 401
    assert market.post(path, attest(better, PUBLISHER), market.server.token("rival")).status_code == 403
    Licenses.activated(buyer.home).put(attest(better, derived_key("forger")))
    market.release("1", "acme/community")
    assert "only the packs that it names" in buyer.refused("install", "acme/community")


def test_a_strangers_licence_cannot_displace_a_known_vendor(market, buyer):
    claim = Licenses.issued(market.vendor.home).get(buyer.license.id).claim
    Path("forged").write_bytes(attest(msgspec.structs.replace(claim, revision=9), derived_key("forger")).as_file())
    assert "another key" in buyer.refused("license", "activate", "forged")


def test_a_changed_licence_is_refused_and_a_resaved_one_is_not(buyer):
    document = json.loads(Path(buyer.license.path).read_text())
    resaved = json.dumps(document, sort_keys=True, indent=8).replace("\n", "\r\n")
    Path("resaved").write_text(f"\ufeff\r\n{resaved}\r\n", encoding="utf-8")
    buyer("license", "activate", "resaved")
    for text in (resaved.replace('"pro"', '"enterprise"'), resaved[:200], "", resaved.replace("acme/", "ACME/")):
        Path("changed").write_text(text)
        assert "hint:" in buyer.refused("license", "activate", "changed")


def test_a_changed_ciphertext_is_refused_before_use(market, pack, buyer):
    buyer("install", PACK, "--dry-run")
    buyer("trust", "add", "acme", PUBLISHER.public.line)
    data = pack.read_bytes()
    Path("changed").write_bytes(data[:-9] + bytes([data[-9] ^ 1]) + data[-8:])
    assert "not the one that was signed" in buyer.refused("import", "changed")
    buyer("import", pack)


def test_a_licensee_cannot_pass_a_key_on(market, pack, buyer):
    buyer("install", PACK)
    buyer("login", market.server.url, input=market.token)
    assert "not made here" in buyer.refused("publish", pack)


def test_a_machine_with_no_network_works_from_grants(market, other):
    vendor, files = market.vendor, [market.build(version) for version in "12"]
    Path("request").write_text(other("license", "request").stdout)
    terms = ("--licensee", "Air Gap", "--pack", PACK, "--tier", "Pro", "--offline", "-o", "gap.license")
    assert vendor("license", "issue", "request", *terms, "--json").json["registry"] is None
    other("license", "activate", "gap.license")
    for file in files:
        other.refused("import", file)
        vendor("license", "grant", "air gap", file, "-o", "g")
        other("license", "activate", "g")
        other("import", file)
    assert other.warnings[f"{PACK}:W1"]["how_to_avoid"].endswith("as of 2.")
    assert "as of" in other("diff", *files).stdout
    assert "not covered" in vendor("license", "grant", "air gap", market.build("1", "acme/other"), code=3).stderr
    vendor("license", "cancel", "air gap")
    assert "cancelled" in vendor("license", "grant", "air gap", files[0], code=3).stderr
    assert [one["state"] for one in vendor("license", "list", "--json").json["licenses"]] == ["cancelled"]


def test_a_grant_needs_a_trusted_signer(market, pack, buyer):
    grant = vending.grant_releases("buyer", pack, **market.place).path
    assert "mindpack trust add acme" in buyer.refused("license", "activate", grant)


def test_a_mirror_serves_the_ciphertext_and_the_registry_the_key(market, pack, buyer):
    copies.mirror(market.server.registry, market.folder / "www")
    with static_files(market.folder / "www") as url:
        buyer("registry", "add", "cdn", url, "--root", market.server.fingerprint)
        buyer("install", PACK)
    assert url in buyer.toml.read_text() and buyer.rules


def test_installations_come_and_go_by_renewal(market, buyer, other):
    gone = Installation.of(buyer.keys).id
    renewed = market.vendor("license", "renew", "buyer", "--add", other.request, "--remove", gone, "--json").json
    assert renewed["end"] == buyer.license.end
    other("license", "activate", renewed["path"])
    other("install", PACK)
    assert "other installations" in buyer.refused("install", PACK)


def test_a_refused_issue_changes_nothing(market, pack, other):
    vendor, terms = market.vendor, ("--licensee", "X", "--pack", PACK, "--tier", "pro")
    Keys(vendor.home).add("stray", derived_key("stray"))
    before = snapshot(vendor.home / "issued"), pack.read_bytes()
    for code, more in (
        (3, ("--key", "stray")),
        (1, ("-o", pack)),
        (2, ("--until", "2001-01-01")),
        (2, ("--months", "999999")),
        (2, ("--months", "0")),
        (2, ("--start", "0027-01-01")),
        (2, ("--pack", "rival/x")),
        (2, ("--pack", "acme/community")),
    ):
        vendor("license", "issue", other.request, *terms, *more, code=code)
    assert "mistyped" in vendor("license", "issue", other.request[:-3], *terms, code=1).stderr
    assert (snapshot(vendor.home / "issued"), pack.read_bytes()) == before
