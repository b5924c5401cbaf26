import json
import random
from pathlib import Path

import pytest

from mindpack.merge import matching
from mindpack.merge.matching import Matcher, match_all
from mindpack.records.kinds import RULE
from mindpack.records.model import Rule


def verdict(local, incoming, here=None, there=None, titles=("Here", "There")):
    mine, theirs = Rule("L", titles[0], local, **here or {}), Rule("I", titles[1], incoming, **there or {})
    (match,) = match_all(RULE, [theirs], [mine])
    return "same" if match.same else "conflict" if match.rivals else "similar" if match.similar else "new"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Retry at most 3 times", "Retry at most 5 times"),
        ("Retry at most three times", "Retry at most 5 times."),
        ("Always squash commits", "Never squash commits"),
        ("Squash commits before merging", "Don't squash commits before merging"),
        ("Force pushes are allowed", "Force pushes are not allowed"),
        ("Prefer tabs over spaces", "Prefer spaces over tabs"),
        ("Enable strict mode in the compiler", "Disable strict mode in the compiler"),
        ("Set the request timeout to 30s", "Set the request timeout to 2.5s"),
        (
            "Mock the database in unit tests of the billing service",
            "Never mock the real database in unit tests of the billing service",
        ),
        ("总是压缩提交", "不要压缩提交"),
        ("最多重试3次", "最多重试5次"),
    ],
)
def test_a_reversed_sense_or_a_changed_number_is_a_conflict(one, other):
    assert verdict(one, other) == verdict(other, one) == "conflict"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Retry reads", "Never retry writes"),
        ("Always retry idempotent HTTP reads on timeouts", "Never retry idempotent HTTP writes on timeouts"),
        ("Never commit secrets", "Do not commit secrets"),
        ("Never disable the linter", "Always enable the linter"),
        ("Retry at most 3 times", "Retry at most three times"),
        ("Prefer computed values over watchers", "Avoid watchers; prefer computed values"),
        ("No hardcoded API keys, tokens, or passwords", "No hardcoded secrets (API keys, passwords, tokens)"),
        ("If not cached, fetch the page", "Fetch the page when it is not cached"),
        ("Keep functions under 50 lines", "Keep files under 400 lines"),
    ],
)
def test_other_subjects_and_agreeing_words_are_no_conflict(one, other):
    assert "conflict" not in (verdict(one, other), verdict(other, one))


@pytest.mark.parametrize(
    ("here", "there", "expected"),
    [
        ({"languages": ("python",)}, {"languages": ("go",)}, "similar"),
        ({"languages": ("Node.js",)}, {"languages": ("javascript",)}, "conflict"),
        ({"languages": ("python",)}, {}, "conflict"),
        ({"paths": ("web/**",)}, {"paths": ("api/**",)}, "similar"),
        ({"paths": ("**/*.py",)}, {"paths": ("**/*.{ts,tsx}",)}, "similar"),
        ({"paths": ("src/**",)}, {"paths": ("**/*.ts",)}, "conflict"),
    ],
)
def test_a_conflict_needs_overlapping_scope(here, there, expected):
    assert verdict("Always use tabs", "Never use tabs", here, there) == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Run the tests, then commit.", "run  the tests then COMMIT", "same"),
        ("先写测试。", "先写测试", "same"),
        ("Compare with ==", "Compare with ===", "conflict"),
        ("Write it in C", "Write it in C++", "conflict"),
        ("Check x != y", "Check x = y", "conflict"),
        ("Run git add .", "Run git add", "conflict"),
        ("Pin 1.5", "Pin 15", "conflict"),
    ],
)
def test_under_one_title_only_case_spacing_and_sentence_punctuation_may_differ(one, other, expected):
    assert verdict(one, other, titles=("The title", "the Title.")) == expected


def test_titles_that_command_opposites_conflict_whatever_follows():
    assert (
        verdict("History stays readable", "Bisect needs them", titles=("Always squash", "Never squash")) == "conflict"
    )
    assert verdict("History stays readable", "Bisect needs them", titles=("Don't squash", "Never squash")) == "new"


def test_comparisons_grow_with_the_records_and_not_with_their_pairs(monkeypatch):
    calls = []
    monkeypatch.setattr(matching, "compare", lambda one, other: calls.append(1) or "")
    local, incoming = ([Rule(f"{s}{n}", f"{s}{n}", f"Retry {n} times") for n in range(1000)] for s in "LI")
    match_all(RULE, incoming, local)
    assert 1000 <= len(calls) <= 50 * 1000


@pytest.mark.parametrize(
    ("one", "other", "is_conflict"),
    [
        ("Never commit .env.", "Commit .env.example.", False),
        ("Never edit package-lock.json by hand.", "Edit package.json by hand.", False),
        ("Never commit .env.", "Commit .env.", True),
        ("Never commit `.env` or `.env.local`.", "Commit `.env` and `.env.local`.", True),
    ],
)
def test_rules_about_different_files_do_not_conflict(one, other, is_conflict):
    assert (verdict(one, other) == "conflict") == is_conflict
    assert (verdict(other, one) == "conflict") == is_conflict


@pytest.mark.parametrize("seed", range(3))
def test_a_matcher_that_has_met_other_records_finds_what_a_new_one_does(seed):
    lines = Path(__file__).parents[2].joinpath("benchmarks/conflict_pairs.jsonl").read_text().splitlines()
    pairs, rng, used = list(map(json.loads, lines)), random.Random(seed), Matcher(RULE)
    local, incoming = ([Rule(f"{side}{n}", pair[side], pair[side]) for n, pair in enumerate(pairs)] for side in "ab")

    def found(matches):
        return [(match.same, set(match.rivals), set(match.similar)) for match in matches]

    for _ in range(4):
        some, present = rng.sample(incoming, 80), rng.sample(local, 100)
        expected = found(match_all(RULE, some, present))
        assert any(rivals for _, rivals, _ in expected)
        assert found(used.match(some, present)) == expected


def test_a_matcher_reads_each_of_the_minds_records_once_however_many_packs_come(monkeypatch):
    read, matcher, local = [], Matcher(RULE), []
    monkeypatch.setattr(matching, "subjects", lambda texts, real=matching.subjects: read.extend(texts) or real(texts))
    for pack in range(30):
        rules = [Rule(f"{pack}-{n}", "", f"Look after thing {pack}-{n}") for n in range(10)]
        matcher.match(rules, local)
        local = [*local, *rules]
    assert len(read) <= 2 * len(local)
