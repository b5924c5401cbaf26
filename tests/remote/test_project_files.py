"""mindpack.toml and mindpack.lock as bytes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindpack.errors import InputError
from mindpack.project.lockfile import Lock, Locked, Pin, read_lock, render_lock
from mindpack.project.settings import RegistryEntry, Settings, Sync, Wanted, edit_settings, read_settings
from tests.support import derived_key

KEY, ROOT = derived_key("publisher").public.line, "sha256:" + "a" * 64
BY_HAND = b"""\
# Ours.
[packs]
"acme/rules" = '>=1'  # The basics.
"acme/more" = { version = "~=2.0", scope = ["Warnings"] }  # Not its rules.

[registries.team]
url = "https://packs.example.com"  # Behind the VPN.
root = "sha256:0"
"""

names = st.sampled_from(["acme/rules", "acme/more", "b/c"])
ranges = st.sampled_from(["*", ">=1", "~= 1.2", "==1.*"])
scopes = st.sampled_from([(), ("rules",), ("rules", "doubts")])
sources = st.builds(RegistryEntry, st.text(st.characters(codec="utf-8"), max_size=8), st.just(ROOT))
edits = st.fixed_dictionaries(
    {
        "packs": st.dictionaries(names, st.none() | st.builds(Wanted, ranges, scopes)),
        "registries": st.dictionaries(st.sampled_from(["team", "a-b"]), st.none() | sources),
        "sync": st.none() | st.builds(Sync, st.sampled_from([(), ("claude",)]), st.sampled_from([(), ("a1",)])),
    }
)
starts = [b"", BY_HAND, b'packs."b/c" = "1"', b'registries = {team = {url = "u", root = "r"}}\n[packs."b/c"]\n']


@given(st.sampled_from(starts), st.lists(edits, max_size=3))
def test_edits_read_back_as_they_were_made(data, steps):
    for step in steps:
        before, data = read_settings(data), edit_settings(data, **step)
        packs, registries = (
            {key: value for key, value in (getattr(before, part) | step[part]).items() if value}
            for part in ("packs", "registries")
        )
        assert read_settings(data) == Settings(packs, registries, step["sync"] or before.sync)
        assert edit_settings(data, **step) == data


def test_an_edit_keeps_comments_and_spelling():
    edited = edit_settings(BY_HAND, packs={"acme/rules": Wanted(">=2"), "acme/more": Wanted("~=3.0", ("warnings",))})
    assert edited == BY_HAND.replace(b">=1", b">=2").replace(b"2.0", b"3.0").replace(b"Warnings", b"warnings")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[packs]\nacme/rules = '1'", "needs quotes"),
        ('[packs]\n"acme/rules" = 1.0', "in quotes"),
        ('[packs]\n"Acme/Rules" = "*"', "not a pack name"),
        ('[packs]\n"acme/rules" = {scope = ["episodes"]}', "episodes"),
        ("[pack]", "unknown field `pack`"),
        ("[sync]\npacks_only = true", "packs_only"),
        ('[registries.team]\nurl = "u"', "registry 'team': Object missing required field `root`"),
        ('[registries."a; b"]\nurl = ""\nroot = ""', "not an alias"),
        ("<<<<<<< HEAD\n", "merge conflict"),
        ("".join(f'[registries.{r}]\nurl = ""\nroot = ""\nnamespaces = ["acme"]\n' for r in "ab"), "both 'a' and 'b'"),
    ],
)
def test_a_mistake_in_the_settings_is_named(text, said):
    with pytest.raises(InputError, match=r"mindpack\.toml") as caught:
        read_settings(text.encode())
    assert said in str(caught.value)


def locked(wanted="*", scope=()):
    return Locked(version="1.0", sha256="b" * 64, signer=KEY, wanted=wanted, scope=scope, highest="2.0")


@given(st.dictionaries(names, st.builds(locked, ranges, scopes)), st.dictionaries(names, st.just("1.0")))
def test_a_lock_reads_back_whatever_its_order(packs, revoked):
    pins = {"b": Pin(ROOT, KEY, (KEY,)), "acme": Pin(ROOT, KEY)}
    data = render_lock(Lock(1, pins, packs, revoked))
    assert read_lock(data) == Lock(1, pins, packs, revoked)
    assert render_lock(Lock(1, *(dict(reversed(part.items())) for part in (pins, packs, revoked)))) == data


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 3", "upgrade mindpack"),
        ("b" * 64, "../../elsewhere", "sha256"),
        ('version = "1.0"', 'version = "one"', "entry 'acme/rules': 'one' is not a version"),
        ("namespaces.acme", "namespaces.other", "namespace has no entry"),
        (f'key = "{KEY}', f'key = "{KEY[:-3]}', "cut short"),
    ],
)
def test_a_damaged_lock_is_named(old, new, said):
    text = render_lock(Lock(1, {"acme": Pin(ROOT, KEY)}, {"acme/rules": locked()})).decode()
    with pytest.raises(InputError, match=r"mindpack\.lock") as caught:
        read_lock(text.replace(old, new).encode())
    assert said in str(caught.value)
