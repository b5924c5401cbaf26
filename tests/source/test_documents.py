"""Markdown goes into a pack and comes out as its author wrote it."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mindpack
from mindpack.source.reader import parse_document
from mindpack.source.writer import document_text
from tests.support import snapshot, write_files

LINES = [
    *("", "", "# Top", "## Part", "### Deep", "Title\n=====", "---", "You are a careful reviewer.", "Never:"),
    *("- An item", "  - Nested", "* Starred", "1. First", "10) Tenth", "lazy line", "    indented", "\tTabbed"),
    *(
        "```sh",
        "```",
        "> Quoted",
        "| a | b |\n|---|---|",
        "<!-- note -->",
        "<div>",
        "[ref]: docs/a.md",
        "必须先写测试。  ",
    ),
]
WRITE_UP = """---
title: The invoice list runs a query for each row
severity: critical
---
## Problem
The page loaded each customer by itself.

## What didn't work
- Raise the pool size.

## Solution
Load the customers with the invoices.
"""


@settings(max_examples=300)
@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=14).map("\n".join).filter(str.strip))
def test_any_markdown_is_written_back_as_it_was(text):
    records = [one.record for one in parse_document(text, "rules.md")]
    assert document_text(records) == text
    assert len({record.id for record in records}) == len(records)


@pytest.mark.parametrize(
    ("path", "front", "activation", "paths"),
    [
        ("AGENTS.md", "", "always", ()),
        ("web/AGENTS.md", "", "paths", ("web/**",)),
        ("a.mdc", "alwaysApply: true\nglobs: *.py", "always", ()),
        ("a.mdc", "alwaysApply: false\nglobs: *.py, src/*.{ts,js}", "paths", ("*.py", "src/*.{ts,js}")),
        ("a.mdc", "description: For migrations", "on-request", ()),
        ("a.mdc", "alwaysApply: False", "manual", ()),
        ("a.instructions.md", "applyTo: '**'", "always", ()),
        ("a.instructions.md", "", "manual", ()),
        (".claude/rules/a.md", "paths:\n  - db/**", "paths", ("db/**",)),
        (".windsurf/rules/a.md", "trigger: model_decision", "on-request", ()),
        ("a.md", "disable-model-invocation: true", "manual", ()),
    ],
)
def test_activation_comes_from_the_source(path, front, activation, paths):
    [one] = parse_document(f"---\n{front}\n---\n" * bool(front) + "- Use tabs.", path)
    assert (one.record.effective_activation, one.record.paths) == (activation, paths)


def test_a_write_up_is_one_warning_whose_advice_is_what_worked(make_mind, tmp_path):
    source = write_files(tmp_path / "source", {"docs/solutions/invoices.md": WRITE_UP})
    mindpack.build(source, "a.mindpack", name="acme/a", version="1")
    mind = make_mind()
    mind.import_pack("a.mindpack")
    [record] = mind.records()
    assert (record.severity, record.claim) == (5, "Load the customers with the invoices.")
    assert [found.id for found in mind.recall("the page loads each customer")] == [record.id]
    mind.sync()
    assert "customer" not in (mind.path.parent / "AGENTS.md").read_text()


def test_unpack_returns_the_source_and_windows_saves_build_the_same_records(tmp_path):
    files = {
        "README.md": "# About\n",
        "rules/a.mdc": "---\nglobs: *.py\n---\nIntro.\n\n- One\n",
        "solutions/b.md": WRITE_UP,
    }
    mindpack.build(write_files(tmp_path / "a", files), "a.mindpack", name="acme/a", version="1")
    mindpack.unpack("a.mindpack", "out")
    assert {name: data.decode() for name, data in snapshot(tmp_path / "out").items() if name != "pack.toml"} == files
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in files.items()}
    mindpack.build(write_files(tmp_path / "b", saved), "b.mindpack", name="acme/a", version="1")
    assert mindpack.inspect("a.mindpack").records == mindpack.inspect("b.mindpack").records


SUBJECTS = "retries caches indexes secrets images queues clocks locks uploads webhooks cookies backups".split()
WORDS = "always review every change before merging because other teams depend upon stable careful small steps".split()


@pytest.mark.parametrize("counted", [False, True], ids=["markdown", "ids by position"])
@pytest.mark.parametrize("seed", range(12))
def test_no_edit_forget_or_confidence_lands_on_another_record(seed, counted, make_mind, tmp_path):
    rng, mind = random.Random(seed), make_mind()
    lines = {subject: f"For {subject}, {' '.join(rng.sample(WORDS, 7))}." for subject in SUBJECTS}
    order, unused = SUBJECTS[:6], SUBJECTS[6:]

    def release(version):
        tables = (f'[[rules]]\nrule_id = "G{at:03}"\nstatement = "{lines[one]}"\n' for at, one in enumerate(order))
        files = {"a.toml": "".join(tables)} if counted else {"a.md": "".join(f"- {lines[one]}\n" for one in order)}
        mindpack.build(
            write_files(tmp_path / f"v{version}", files), f"{version}.mindpack", name="acme/a", version=str(version)
        )
        mind.import_pack(f"{version}.mindpack")
        return {record.statement.split()[1].rstrip(","): record for record in mind.records()}

    first = release(1)
    edited, forgotten, trusted = rng.sample(order, 3)
    mind.edit(first[edited].id, paths=["edited/**"])
    mind.forget(first[forgotten].id)
    mind.edit(first[trusted].id, confidence=0.93)
    for version in range(2, 6):
        order.insert(rng.randrange(len(order)), unused.pop())
        order.insert(rng.randrange(len(order)), order.pop(rng.randrange(len(order))))
        lines[reworded] = lines[reworded := rng.choice(order)].replace(".", f" {rng.choice(WORDS)}.")
        if rng.random() < 0.5:
            order.pop(rng.randrange(len(order)))
        now = release(version)
        # What was earned by the old wording does not pass to a new one.
        trusted = None if trusted == reworded else trusted
        assert [subject for subject, record in now.items() if record.paths] == [edited]
        assert [subject for subject, record in now.items() if record.confidence == 0.93] == [trusted] * (
            trusted in order
        )
        assert forgotten not in now
        assert len(set(order) - now.keys() - {forgotten}) <= len(mind.conflicts())
