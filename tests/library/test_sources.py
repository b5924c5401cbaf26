import gzip
import json
import random
import zipfile

import pytest

from mindpack import InputError, LimitError, NotFoundError
from mindpack.library.build import archives as library_files
from mindpack.library.build import weaknesses
from tests.library.data import CATALOGUE, cve, lines, osv, page, save, zipped

RECORDS = [osv(1), osv(2), osv(3, "Path traversal in the café module", 22)]
PRETTY = {f"{record['id']}.json": json.dumps(record, indent=2) for record in RECORDS}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.jsonl.gz", gzip.compress(lines(RECORDS))),
        ("no-suffix", gzip.compress(lines(RECORDS))),
        ("lines.json", lines(RECORDS)),
        ("WINDOWS.JSONL", b"\xef\xbb\xbf\r\n" + lines(RECORDS).replace(b"\n", b"\r\n\r\n")),
        ("list.json", json.dumps(RECORDS, indent=2)),
        ("list.jsonl", json.dumps(RECORDS, indent=2)),
        ("api.json", json.dumps({"vulns": RECORDS})),
        ("all.zip", zipped(PRETTY | {"__MACOSX/._a.json": "junk", "README": "text"})),
        ("nested.zip", zipped({"osv/a.jsonl.gz": gzip.compress(lines(RECORDS))})),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_every_form_of_osv_gives_the_same_patterns(build, tmp_path, name, data):
    built, patterns = build(osv=save(tmp_path / name, data))
    assert (built.advisories, built.malformed) == (3, [])
    assert patterns == build(RECORDS)[1]


def test_a_folder_is_read_to_any_depth(build, tmp_path):
    for name, text in (PRETTY | {"../LICENSE.txt": "text", "../.git/x.json": "junk"}).items():
        save(tmp_path / "osv" / "2030" / name, text)
    built, _ = build(osv=tmp_path / "osv")
    assert (built.advisories, built.malformed) == (3, [])


def test_malformed_records_are_counted_and_named_and_the_rest_is_used(build, tmp_path):
    bad = [b"{cut short\n", lines([osv(9, summary=7)]), b'{"id": "GHSA-x", "summary": "\xff"}\n', b"[" * 9999 + b"\n"]
    built, _ = build(osv=save(tmp_path / "a.jsonl", b"".join([*bad, lines(RECORDS)])))
    assert (built.advisories, built.malformed_count) == (3, 4)
    assert [f"a.jsonl, line {n}" in text for n, text in enumerate(built.malformed, 1)] == [True] * 4
    assert "(GHSA-test-9)" in built.malformed[1] and "summary" in built.malformed[1]


def test_damaged_archives_are_named_and_the_rest_is_used(build, tmp_path):
    save(tmp_path / "osv/good.jsonl", lines(RECORDS))
    save(tmp_path / "osv/cut.jsonl.gz", gzip.compress(lines(RECORDS))[:40])
    save(tmp_path / "osv/cut.zip", zipped(PRETTY)[:40])
    save(tmp_path / "osv/odd.zip", zipped({"a.json": "{}"}, zipfile.ZIP_BZIP2))
    built, _ = build(osv=tmp_path / "osv")
    assert (built.advisories, built.malformed_count) == (3, 3)


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "no records"),
        (b"<html>", "malformed: 1"),
        (lines([osv(1, cwe=None)]), "no weakness class: 1"),
        (page([cve(1)]), "missing required field `id`"),
    ],
)
def test_a_source_that_yields_nothing_is_an_error_even_beside_a_good_one(build, tmp_path, data, said):
    sources = [save(tmp_path / "good.jsonl", lines(RECORDS)), save(tmp_path / "barren.json", data)]
    with pytest.raises(InputError, match=r"barren\.json yields no advisory") as caught:
        build(osv=sources)
    assert said in caught.value.message
    assert not list(tmp_path.glob("*.mindpack"))


def test_a_missing_source_is_named(build):
    with pytest.raises(NotFoundError, match="nowhere"):
        build(nvd="nowhere")


def test_withdrawn_duplicate_and_malware_records_are_left_out_in_any_order(build):
    records = [
        osv(1),
        osv(1),
        osv(2, aliases=["CVE-2030-10001"]),
        osv(3, "Duplicate Advisory: SQL injection", aliases=["CVE-2030-10001"]),
        osv(4),
        osv(4, withdrawn="2030-02-01T00:00:00Z"),
        osv(5, "Embedded code", 506),
        osv(6, "Malicious Package in left-pads"),
        osv(7, id="MAL-2030-1"),
        osv(8, "A malicious filter causes SQL injection"),
    ]
    built, patterns = build(records)
    assert (built.advisories, built.skipped) == (2, {"duplicate": 3, "malware notice": 3, "withdrawn": 2})
    for seed in range(3):
        assert build(random.Random(seed).sample(records, len(records)))[1] == patterns


def test_nvd_adds_flaws_classifies_others_and_rejects_some(build, tmp_path):
    cves = [cve(1, cwe=89), cve(2, vulnStatus="Rejected"), cve(3), cve(4), {"cve": {"id": "CVE-1", "metrics": 1}}]
    built, patterns = build([osv(1, cwe=None), osv(2)], nvd=save(tmp_path / "page.json", page(cves)))
    assert built.advisories == 3
    assert patterns["cwe-89"]["references"][0].startswith("CVE-2030-10001 SQL injection in the report filter")
    assert patterns["cwe-22-javascript"]["frequency"].endswith("2 rated high or critical")
    assert "page.json, record 5 (CVE-1)" in built.malformed[0]


@pytest.mark.parametrize("data", [CATALOGUE, gzip.compress(CATALOGUE.encode()), zipped({"c.xml": CATALOGUE})], ids=type)
def test_the_catalogue_describes_a_class_and_lends_its_fix_to_a_child(build, tmp_path, data):
    _, patterns = build([osv(1, cwe=9001), osv(2, cwe=9002)], cwe=save(tmp_path / "catalogue", data))
    assert patterns["cwe-9001"]["title"] == "Sprocket Slip"
    assert patterns["cwe-9002"]["root_cause"] == "The product lets a chain skip."
    assert patterns["cwe-9002"]["how_to_avoid"] == "Count the teeth. Shake it."


def test_a_malformed_weakness_is_named(build, tmp_path):
    built, _ = build(cwe=save(tmp_path / "c.xml", CATALOGUE.replace('ID="9002"', 'ID="x"')))
    assert built.malformed_count == 1 and "c.xml, weakness 2" in built.malformed[0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CATALOGUE.replace("?>", '?><!DOCTYPE a [<!ENTITY b "c">]>'), "DOCTYPE"),
        (CATALOGUE[:400], "not valid XML"),
        (CATALOGUE.replace("UTF-8", "no-such-encoding"), "not valid XML"),
        ("<other/>", "describes no weakness"),
    ],
    ids=["doctype", "cut", "encoding", "other"],
)
def test_a_bad_catalogue_is_refused(build, tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        build(cwe=save(tmp_path / "c.xml", text))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.json": data})], ids=["gzip", "zip"])
def test_a_decompression_bomb_is_refused(build, tmp_path, pack):
    with pytest.raises(LimitError, match="times its size"):
        build(osv=save(tmp_path / "bomb", pack(b"0" * 30_000_000)))


def test_oversized_documents_are_refused(build, tmp_path, monkeypatch):
    monkeypatch.setattr(weaknesses, "MOST_ELEMENTS", 5)
    with pytest.raises(LimitError, match="elements"):
        build(cwe=save(tmp_path / "c.xml", CATALOGUE))
    monkeypatch.setattr(library_files, "DOCUMENT_BYTES", 1_500_000)
    with pytest.raises(LimitError, match="over the limit"):
        build(osv=save(tmp_path / "a.jsonl", b"0" * 2_000_000))
