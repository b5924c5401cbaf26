"""Choosing the failure modes that answer a question.

Patterns are scored by recall's ranker. When the question reports a flaw, the advisories that read most like it also
vote for their weakness classes.
"""

from collections import Counter, defaultdict
from math import exp

from mindpack.library.question import Inquiry
from mindpack.library.stacks import stack_name
from mindpack.recall.derived import class_of
from mindpack.recall.index import any_term, narrowed
from mindpack.recall.ranker import Hit, Wording, bearing, hits, narrowest, varied
from mindpack.recall.records import CATALOGUED, VARIANT, WarningSearch, stored_record
from mindpack.records.kinds import WARNING
from mindpack.records.model import Warning
from mindpack.records.scope import task_types
from mindpack.text.words import content_words, terms

#: The score that a library's best pattern needs. Whoever asks has a task, so it is less than recall's.
_FITS = 1.3
#: The share of the best pattern's worth that another needs.
_NEAR = 0.45
#: How many advisories vote, and what a word counts for again if it is in one's summary.
_NEIGHBOURS = 300
_SUMMARY = 0.7
#: Neighbours can be alike by chance. How well all of a class's advisories match is a second opinion, of this weight.
_WHOLE_CLASS = 2.5
#: What the class with the most votes is worth, where the best pattern is worth 1.
_FLAW_VOTE, _STATEMENT_VOTE = 8.0, 3.0
#: A statement may report a flaw if advisories have this share of its words, and one of them reaches this score.
_KNOWN, _LIKE = 0.6, 13
#: Its votes count in full once that is this many times the score of the best curated pattern.
_LIKER = 8
#: Shares are raised to this power, so that the less likely classes still get the last places.
_ROOT = 0.4


def rank(search: WarningSearch, question: Inquiry, limit: int = 5) -> list[Warning]:
    """The best failure modes, best first and without their search terms. None, if nothing fits."""
    index, stacks = search.warnings, (*question.frameworks, *question.languages)
    wording = Wording(question.subject, [index])
    # A stack's own patterns stand in for the general ones later, unless the stack is all that is asked about.
    query = wording.whole if question.subject == " ".join(stacks) else narrowed(wording.whole, lacking=[VARIANT])
    found = hits(WARNING, index, index.search(query, 20 + 4 * limit))
    curated = max((hit.score for hit in found if not class_of(hit.record.id)), default=0)
    votes = _votes(search, question, curated, limit)
    # Words that no pattern has suggest that the text is not about software.
    strange = 1 - len(wording.known) / max(1, len(wording.rarity))
    if not votes and found and found[0].score < wording.eased(_FITS * (1 + 1.5 * strange)):
        found = hits(WARNING, index, index.search(narrowed(wording.whole, lacking=[CATALOGUED]), limit))
        # One sentence may still be a task, however strange the rest is.
        library = Wording(question.text, [index], CATALOGUED)
        found += bearing(WARNING, index, library, limit, library.library_bar)
    listed = {hit.record.id for hit in found}
    found += [Hit(0, *stored_record(WARNING, data)) for key in votes if key not in listed and (data := index.find(key))]
    weighed = [hit._replace(score=hit.score * weight) for hit in found if (weight := _weight(hit.record, question))]
    by_cwe = {named[0]: vote for key, vote in votes.items() if (named := class_of(key))}
    picked = _pick(varied(weighed), by_cwe, limit)
    return [narrowest(WARNING, index, hit, stacks).record for hit in picked]


def _votes(search: WarningSearch, question: Inquiry, curated: float, limit: int) -> dict[str, float]:
    """What the likeliest weakness classes are worth, by the id of each one's pattern."""
    if question.sort == "task":
        return {}
    examples, classes, words = search.examples, search.classes, terms(question.text)
    nearest = examples.search(any_term(words, {"text": 1, "title": _SUMMARY}), _NEIGHBOURS)
    strength = _FLAW_VOTE
    if question.sort == "statement":
        known = sum(bool(examples.frequency("text", word)) for word in words)
        if not nearest or nearest[0].score < _LIKE or known < _KNOWN * len(words):
            return {}
        strength = _STATEMENT_VOTE * min(1, nearest[0].score / (_LIKER * curated or 1)) ** 4
    tally: dict[bytes, float] = defaultdict(float)
    for match in nearest:
        tally[examples.payload(match)] += match.score**3
    fits = {classes.payload(match): match.score for match in classes.search(any_term(words), 100)}
    total, best = sum(tally.values()) or 1, max(fits.values(), default=1)
    odds = Counter({key: (tally[key] / total + 0.002) * exp(_WHOLE_CLASS * fit / best) for key, fit in fits.items()})
    likeliest = odds.most_common(2 * limit)
    return {key.decode(): strength * (value / likeliest[0][1]) ** _ROOT for key, value in likeliest}


def _weight(record: Warning, question: Inquiry) -> float:
    """What its scope and confidence multiply a pattern's score by. Zero for one of another language."""
    languages = set(map(stack_name, record.languages))
    if languages and question.languages and languages.isdisjoint(question.languages):
        return 0
    if question.classes and set(question.classes).isdisjoint(record.cwe):
        return 0
    weight = 0.75 + 0.5 * record.effective_confidence
    if question.task_type in task_types(record):
        weight *= 1.15
    if question.domain and content_words(question.domain) & content_words(" ".join(record.domain_tags)):
        weight *= 2
    return weight


def _pick(found: list[Hit], votes: dict[str, float], limit: int) -> list[Hit]:
    """Picks one at a time, since a class's vote is spent on the first pattern that has it."""
    best = max((hit.score for hit in found), default=0) or 1

    def worth(hit: Hit) -> float:
        match, vote = hit.score / best, max((votes.get(cwe, 0) for cwe in hit.record.cwe), default=0)
        # A curated pattern is one case of its class, so it takes the vote only as far as it matches itself.
        return match + vote * (1 if class_of(hit.record.id) else min(1, match / 0.9))

    picked: list[Hit] = []
    while found and len(picked) < limit and worth(pick := max(found, key=worth)) >= _NEAR:
        picked.append(pick)
        found = [hit for hit in found if hit is not pick]
        votes = {cwe: vote for cwe, vote in votes.items() if cwe not in pick.record.cwe}
    return picked
