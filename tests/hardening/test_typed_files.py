"""Settings, trust and rule files as people type them."""

import pytest

from mindpack import InputError
from mindpack.keyring.trust import TrustStore
from mindpack.keyring.waivers import load_waivers, remember_waivers
from mindpack.project.settings import RegistryEntry, Wanted, edit_settings, read_settings
from mindpack.signing.allowed_signers import parse
from mindpack.source.markdown import read_rules
from tests.support import derived_key

KEY = derived_key("signer").public


def test_a_waiver_that_is_commented_out_is_taken_back_and_comments_stay(home):
    home.mkdir()
    (home / "waivers").write_bytes(b"# aaaaaaaaaa\r\nBBBBBBBBBB # was cccccccccc")
    remember_waivers(home, ["dddddddddd"])
    assert load_waivers(home) == {"bbbbbbbbbb", "dddddddddd"}
    assert "# was cccccccccc" in (home / "waivers").read_text()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_trust_is_read_and_removed_whatever_ends_the_lines(end, home):
    home.mkdir()
    store = TrustStore(home)
    store.path.write_bytes(f"# team{end}acme {KEY.line}{end}other {KEY.line}{end}".encode())
    assert store.remove("acme") == [KEY]
    assert store.path.read_bytes() == f"# team{end}other {KEY.line}{end}".encode()


@pytest.mark.parametrize(
    "start",
    [
        "acme namespaces=“mindpack”",
        "acme namespaces='mindpack'",
        "'acme'",
        "acme valid-before=20200101,valid-before=20990101",
    ],
)
def test_a_signers_line_that_would_be_misread_is_named(start):
    with pytest.raises(InputError, match="file, line 1"):
        parse(f"{start} {KEY.line}", "file")


def test_an_edit_that_would_spoil_the_settings_is_refused():
    data = b'packs."a/b".version = "1"\nregistries.team.url = "u"\npacks."c/d" = "2"\nregistries.team.root = "r"'
    with pytest.raises(InputError, match="cannot be edited safely"):
        edit_settings(data, packs={"e/f": Wanted()}, registries={"new": RegistryEntry("u", "r")})


def test_a_number_too_long_for_python_is_bad_input():
    with pytest.raises(InputError, match="not valid TOML"):
        read_settings(b"x = " + b"9" * 5000)


def test_an_escape_puts_nothing_into_a_record_that_cannot_be_stored():
    [(_, rule)] = read_rules('---\ndescription: "a \\ud83d"\nglobs: "\\0/*.py"\n---\n- Use tabs', "a.mdc")
    assert (rule.when, rule.paths) == (("a \ufffd",), ("\ufffd/*.py",))
