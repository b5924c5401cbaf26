"""Licensed text and release keys stay out of everything that is not a licensed mind."""

import base64
import logging
from pathlib import Path

import pytest
from sqlalchemy import select

from mindpack.keyring.releases import ReleaseKeys, grant_purpose
from mindpack.pack import codec
from mindpack.pack.manifest import About
from mindpack.pack.opening import Signed
from mindpack.pack.sealing import seal
from mindpack.records.kinds import KINDS, PROCEDURE
from mindpack.records.reading import read_record
from mindpack.remote import protocol
from mindpack.signing.envelope import new_release_key, wrap
from mindpack_registry import copies, tables, upkeep, vault
from mindpack_registry.registry import OPERATOR, Registry
from tests.licensing.market import MARK, PACK
from tests.registry.harness import PUBLISHER
from tests.support import derived_key, doubt, procedure, rule, warning


def all_bytes(*folders):
    return b"\n".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())


def all_cells(server):
    with server.registry.database.read() as connection:
        cells = [
            cell for table in tables.schema.sorted_tables for row in connection.execute(select(table)) for cell in row
        ]
    return b"\n".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)


def upload(market, version, **records):
    """As a client that checks nothing would."""
    knowledge = {kind: [read_record(kind, one, "test") for one in records.get(kind.plural, [])] for kind in KINDS}
    key = new_release_key()
    manifest, data = seal(About(PACK, version), codec.to_columns(knowledge), PUBLISHER, market.clock(), key)
    with market.server.registry.change(OPERATOR) as change:
        wrapped = wrap(key, vault.receiver_of(change), grant_purpose(manifest.payload.sha256))
    form = {"files": {protocol.PACK_FIELD: data}, "data": {protocol.KEY_FIELD: wrapped.hex()}}
    return market.server.request("POST", protocol.PUBLISH_PATH, market.token, **form)


def test_the_registry_shows_and_stores_no_licensed_text_or_key(any_market, caplog):
    market, server = any_market, any_market.server
    caplog.set_level(logging.DEBUG, "mindpack_registry")
    market.release("0", encrypt=False, rules=[rule("G1", "A free sample")])
    manifests = [Signed(Path(market.release(version)).read_bytes()).manifest for version in "12"]
    customer = market.customer("buyer")
    customer("install", PACK)
    assert MARK in customer.ask(f"retrying a payment request to {MARK}")[0].title
    lost = {"procedure_id": MARK, "name": MARK, "steps": [{"action": "Go", "transitions": [{"to": MARK}]}]}
    assert upload(market, "3", **{PROCEDURE.plural: [lost]}).status_code == 400
    assert upload(market, "3", rules=[rule(MARK, f"Mail {MARK}@{MARK}-corp.io")]).status_code == 422

    views = (
        "",
        "/0",
        "/1",
        "/versions",
        "/diff",
        "/diff?from=0&to=2",
        "/diff?from=2&to=0",
        "/2/record?kind=rule&id=G1",
    )
    paths = [
        "/",
        "/metrics",
        protocol.SEARCH_PATH,
        protocol.pack_path(PACK),
        *(f"/packs/{PACK}{view}" for view in views),
    ]
    pages = [server.http.get(path) for path in paths]
    assert {page.status_code for page in pages} == {200} and "This is a licensed pack" in pages[4].text
    assert [len(server.http.get(protocol.SEARCH_PATH, params={"q": q}).json()["results"]) for q in (MARK, "modes")] == [
        0,
        1,
    ]
    copies.mirror(server.registry, market.folder / "www")
    assert [entry.action for entry in upkeep.read_log(server.registry, 100)].count("refused") == 2
    seen = b"".join([all_bytes(server.data, market.folder / "www"), all_cells(server), caplog.text.encode()])
    seen += b"".join(page.content for page in pages)
    assert MARK.encode() not in seen.lower() and b"idempotency" not in seen
    for key in map(ReleaseKeys(market.vendor.home).own, manifests):
        assert not any(form in seen for form in (key, key.hex().encode(), base64.b64encode(key)))


def test_a_licensed_pack_needs_its_key_to_be_published(market):
    response = market.server.upload(Path(market.build("1")).read_bytes(), market.token)
    assert (response.status_code, response.json()["error"]["code"]) == (403, "unlicensed")


def test_a_key_is_never_wrapped_for_a_receiver_that_the_registry_did_not_sign(market):
    with market.server.registry.change(OPERATOR) as change:
        forged = b'{"key":"' + base64.b64encode(derived_key("thief").public.raw) + b'"}'
        target = tables.documents.c.path.endswith(".receiving.json")
        assert change.connection.execute(tables.documents.update().where(target), {"body": forged}).rowcount == 1
    assert "does not verify" in market.vendor.refused("publish", market.build("1"))


def test_licensed_text_leaves_a_mind_by_no_route(market):
    pack = market.release(
        "1",
        rules=[rule("G1", f"Bound {MARK} retries")],
        warnings=[warning("W1", f"Stale {MARK} caches", severity=5), warning("W2", "Slow tests", root_cause=MARK)],
        procedures=[procedure("P1", f"Deploy {MARK}", f"Build {MARK}", "Ship it")],
        doubts=[doubt("D1", f"Sizing {MARK}", f"How big is {MARK}?")],
    )
    buyer = market.customer("buyer").learn(warning("W001", "Slow tests"), warning("W002", "Our own lesson"))
    buyer("install", PACK, "--strategy", "merge")
    buyer("edit", f"{PACK}:G1", "--title", f"Bound {MARK} retries tightly")
    assert MARK in buyer("recall", "stale caches").stdout and MARK in buyer("inspect", pack).stdout
    targets = [word for t in ("agents-md", "claude", "cursor", "copilot", "skills") for word in ("--target", t)]
    for installed in (True, False):
        buyer("sync", *targets)
        buyer("export", "buyer/all", "1", "-o", "out.mindpack", "--include-inherited")
        said = [
            buyer(*command).output
            for command in (("capsule",), ("inspect", "out.mindpack"), ("contribute", "--dry-run"))
        ]
        assert all("Our own lesson" in text and MARK not in text.lower() for text in said)
        files = [path for path in buyer.project.rglob("*") if path.is_file() and buyer.mind not in path.parents]
        assert len(files) > 2 and not any(MARK.encode() in path.read_bytes().lower() for path in files)
        if installed:
            assert "licensed" in buyer.refused("contribute", f"{PACK}:W1", "--yes")
            buyer.refused("unpack", pack, "source")
            buyer("remove", PACK)


def rotate(market):
    """As the operator's command does, in a process that has loaded no key."""
    registry = Registry.open(market.server.data, market.clock)
    former = list(registry.layout.online_keys.iterdir())
    upkeep.rotate_online_key(registry, market.server.root_key, derived_key("online"))
    registry.close()
    return former


def test_rotating_the_online_key_strands_no_release(any_market):
    market = any_market
    market.release("1")
    for path in rotate(market):
        path.unlink()
    market.server.registry.online_keys._loaded.clear()
    market.release("2")
    customer = market.customer("buyer")
    for version in "12":
        customer.remote.install(f"{PACK}=={version}")
    assert copies.check(market.server.registry) == 2


@pytest.mark.parametrize("repair", ["publish", "restore"])
def test_a_lost_online_key_is_reported_and_can_be_made_good(market, operator, repair):
    pack, customer = market.release("1"), market.customer("buyer")
    (key,) = market.server.registry.layout.online_keys.iterdir()
    key.rename("lost")
    market.server.registry.online_keys._loaded.clear()
    assert f"{PACK} 1" in operator("rotate-online-key", "--root-key", market.server.root_key_file).stdout
    assert f"{PACK} 1" in operator("check", code=1).stderr
    if repair == "publish":
        market.vendor("publish", pack)
    else:
        Path("lost").rename(key)
    operator("check")
    customer("install", PACK)
