"""Choosing the failure modes that answer a question, from any index of warnings.

A pattern's *match* is the share of the question that its own text covers. A class's *vote* is its share among the
advisories that read most like the question. A pattern's *kinship* is how far it has the tags of the best matches.
Results are picked one by one, and each pick lowers the worth of the patterns that would repeat it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import exp, log

from msgspec import Struct

from mindpack.library.question import Inquiry
from mindpack.library.stacks import named_in, stack_name
from mindpack.recall.derived import class_of, for_stack
from mindpack.recall.everyday import everyday_terms
from mindpack.recall.index import Index
from mindpack.recall.records import WarningSearch, topics_of
from mindpack.records.model import Warning
from mindpack.records.scope import task_types
from mindpack.text.words import content_words

_FIELDS = {"text": 1.0, "title": 0.25, "tags": 0.35}
#: What a word adds, times its rarity, when a curated pattern is about it and doesn't just use it.
_SUBJECT = 1.0
_CANDIDATES = 100
#: How many advisories vote, and the power of its score that each one's vote has.
_NEIGHBOURS = 150
_SHARPNESS = 2.0
#: How many whole classes are compared with the question, how much that counts, and the share that each starts with.
_CLASSES = 60
_CLASS_FIT = 3.0
_LEAST_SHARE = 0.003
#: What a class with all the votes is worth, where the best match is worth 1.
_VOTE = {"flaw": 10.0, "fault": 10.0, "unclear": 6.0, "statement": 2.5, "task": 0.0}
#: Shares are raised to this power, so that the less likely classes still get the last places.
_ROOT = 0.55
#: What full kinship is worth for a flaw, and for a task.
_KINSHIP = 0.4
_TASK_KINSHIP = 0.7
#: A match this good needs no other sign that the question is about software.
_SURE_MATCH = 0.75
#: A pattern that is worth less is left out, even if that leaves fewer results than were asked for.
_FLOOR = 0.27
#: With votes weaker than this, a question is taken for a task, and gets no pattern that bears on it less than `_LOOSE`.
_TASK_LIKE = 0.5
_LOOSE = 0.17
#: The ideal score of a question of about four telling words. No pattern covers all of a longer one.
_SHORT_QUESTION = 20.0


class _Candidate(Struct):
    record: Warning
    #: What its scope, severity and confidence multiply its worth by.
    weight: float
    #: Relative to the best match.
    match: float
    derived: bool = False
    kinship: float = 0.0
    keywords: tuple[str, ...] = ()
    #: Whether a telling word of the question is among its keywords or tags.
    named: bool = False


class _Votes(Struct):
    #: By CWE: its share, and the id of its pattern.
    shares: dict[str, float]
    ids: dict[str, str]
    #: How much of the question the nearest advisories cover.
    match: float


def rank(search: WarningSearch, question: Inquiry, limit: int = 5) -> list[Warning]:
    """The best failure modes, best first and without their search terms. None, if nothing fits."""
    text = f"{question.subject} {question.domain}"
    if not content_words(text):
        return _browse(search, question, limit)
    hits = search.warnings(text, weights=_FIELDS, limit=_CANDIDATES + 4 * limit)
    votes = _vote(search, question, limit)
    matches: dict[str, float] = {}
    candidates = []
    for hit in hits:
        if found := class_of(hit.record.id):
            votes.ids.setdefault(*found)
            # A class that no similar advisory has is most likely a chance match of words.
            matches.setdefault(found[0], hit.score * (0.35 + 0.55 * votes.shares.get(found[0], 0) ** _ROOT))
        elif weight := _weight(hit.record, question):
            candidates.append(_Candidate(hit.record, weight, hit.score, keywords=hit.keywords))
    _credit_subjects(search, text, candidates)
    best = max([*matches.values(), *(candidate.match for candidate in candidates)], default=0)
    match = best / _ideal_score(search.warning_index, text)
    named = any(candidate.named and candidate.match >= 0.8 * best for candidate in candidates)
    if not best or not (match >= _SURE_MATCH or _sounds_technical(search, question, text, votes, named=named)):
        return []
    for cwe in {*votes.shares, *list(matches)[: 2 * limit]}:
        if (record := _narrowest(search, votes.ids[cwe], question)) and (weight := _weight(record, question)):
            candidates.append(_Candidate(record, weight, matches.get(cwe, 0), derived=True))
    for candidate in candidates:
        candidate.match /= best
    _add_kin(search, question, candidates)
    strength = _strength(question, match, votes)
    if strength < _TASK_LIKE:
        candidates = [candidate for candidate in candidates if not _is_loose(candidate)]
    return _pick(candidates, votes.shares, strength, limit)


def _is_loose(candidate: _Candidate) -> bool:
    """Whether it would only fill a place. The further a pattern is from the topic, the better it must match."""
    if not candidate.record.domain_tags:
        return False
    return (0.2 + candidate.match) * (0.1 + candidate.kinship * (2 if candidate.named else 1)) < _LOOSE


def _credit_subjects(search: WarningSearch, text: str, candidates: list[_Candidate]) -> None:
    """A pattern's tags and search terms say what it is about. Its sentences have many words that are beside that."""
    words = content_words(text)
    for candidate in candidates:
        keywords = " ".join(candidate.keywords) or candidate.record.title
        shared = words & (content_words(keywords) | topics_of(candidate.record))
        credit = sum(_rarity(search.warning_index, "text", word) for word in shared)
        candidate.named = not shared <= everyday_terms()
        candidate.match = (candidate.match + _SUBJECT * credit) / (1 + _SUBJECT / 2)


def _sounds_technical(search: WarningSearch, question: Inquiry, text: str, votes: _Votes, *, named: bool) -> bool:
    """Whether the question's words are mostly ones that the library uses often. One chance word is not enough.

    Fewer will do for a task that has `named` the subject of one of the best matches.
    """
    warnings, examples = search.warning_index, search.example_index
    # How many uses make a word familiar grows slowly with the library.
    familiar = 0.31 * log(2 + len(warnings) + len(examples) / 3)
    words = content_words(text)
    uses = (warnings.frequency("text", word) + examples.frequency("text", word) / 3 for word in words)
    known = sum(min(1.0, log(1 + count) / familiar) for count in uses)
    known += len({*question.languages, *question.frameworks, *question.classes}) + question.names_code
    if question.sort == "flaw":
        return known >= 1.5 or known / len(words) >= 0.45
    if question.sort != "task" and question.names_code and known >= 3:
        return True
    if question.sort == "task" and named and known >= 1.4 and known / len(words) >= 0.4:
        return True
    if question.sort == "fault":
        return known >= 2 and known / len(words) >= 0.62
    if question.sort == "unclear" and len(words) > 2 and votes.match >= 0.5 and known >= 2:
        return known / len(words) >= 0.5
    return known / len(words) >= 0.6 and known >= (2 if votes.match >= 0.5 else 3.5)


def _strength(question: Inquiry, match: float, votes: _Votes) -> float:
    """Where the wording leaves it open, votes count as far as advisories cover the question better than patterns."""
    if question.sort == "unclear":
        # A few words name a topic. A whole statement that is no plan or command most likely reports a fault.
        least = _VOTE["statement"] if len(content_words(question.subject)) >= 5 else 0
        return max(least, _VOTE["unclear"] * min(1.0, votes.match / match) ** 4)
    return _VOTE[question.sort]


def _rarity(index: Index, field: str, word: str) -> float:
    count = min(len(index), max(1, index.frequency(field, word)))
    return log(1 + (len(index) - count + 0.5) / (count + 0.5))


def _ideal_score(index: Index, text: str) -> float:
    """What BM25 gives a text of average length that has each word once, eased for long questions."""
    total = sum(_rarity(index, "text", word) for word in content_words(text)) or 1.0
    return float(min(total, (total * _SHORT_QUESTION) ** 0.5))


def _vote(search: WarningSearch, question: Inquiry, limit: int) -> _Votes:
    tally: dict[str, float] = defaultdict(float)
    ids: dict[str, str] = {}
    scores = []
    for example in search.examples(question.text, limit=_NEIGHBOURS):
        if found := class_of(example.warning_id):
            ids.setdefault(*found)
            tally[found[0]] += example.score**_SHARPNESS
            scores.append(example.score)
    # Neighbours are few and can be alike by chance. All of a class's advisories together are a second opinion.
    fits: dict[str, float] = {}
    for class_id, score in search.classes(question.text, limit=_CLASSES).items():
        if found := class_of(class_id):
            ids.setdefault(*found)
            fits.setdefault(found[0], score)
    votes, best, least = sum(tally.values()) or 1, max(fits.values(), default=1), min(fits.values(), default=0)
    least *= 0.9 if len(fits) == _CLASSES else 0
    tally = {cwe: (tally[cwe] / votes + _LEAST_SHARE) * exp(_CLASS_FIT * fits.get(cwe, least) / best) for cwe in ids}
    total = sum(tally.values())
    shares = {cwe: tally[cwe] / total for cwe in sorted(tally, key=tally.__getitem__, reverse=True)[: 2 * limit]}
    return _Votes(shares, ids, sum(scores[:5]) / 5 / 1.3 / _ideal_score(search.example_index, question.text))


def _narrowest(search: WarningSearch, class_id: str, question: Inquiry) -> Warning | None:
    """The class's pattern for the question's framework, or else for its language, or else for any."""
    hits = (search.get(for_stack(class_id, stack)) for stack in (*question.frameworks, *question.languages, ""))
    return next((hit.record for hit in hits if hit), None)


def _browse(search: WarningSearch, question: Inquiry, limit: int) -> list[Warning]:
    """Answers a question that names only classes or a stack: curated patterns first, then the commonest."""
    stacks = {*question.frameworks, *question.languages}
    names = [cwe.removeprefix("CWE-") for cwe in question.classes] or stacks
    hits = search.warnings(" ".join(names), weights={"tags": 1}, limit=500)
    most = max((hit.examples for hit in hits), default=0) + 1
    candidates = []
    for hit in hits:
        record, derived = hit.record, class_of(hit.record.id) is not None
        own = set(map(stack_name, record.frameworks or record.languages))
        wanted = not set(question.classes).isdisjoint(record.cwe) if question.classes else own & stacks
        if wanted and (own & stacks or not (derived and own)) and (weight := _weight(record, question)):
            match = 0.5 + 0.45 * hit.examples / most if derived else 1
            candidates.append(_Candidate(record, weight, match, derived))
    return _pick(candidates, {}, 0, limit)


def _weight(record: Warning, question: Inquiry) -> float:
    """Zero for a pattern of another language."""
    weight = 1 + 0.08 * (record.severity - 3)
    weight *= 0.75 + 0.5 * (record.effective_confidence)
    languages = set(question.languages)
    if languages and record.languages:
        weight *= 0 if languages.isdisjoint(map(stack_name, record.languages)) else 1.1
    elif languages and not languages.isdisjoint(named_in(record.how_to_avoid[:1000])):
        weight *= 1.1
    if record.frameworks:
        weight *= 0.9 if set(question.frameworks).isdisjoint(map(stack_name, record.frameworks)) else 1.1
    if question.task_type in task_types(record):
        weight *= 1.15
    if question.domain and content_words(question.domain) & topics_of(record):
        weight *= 1.5
    return weight * (2 if set(question.classes).intersection(record.cwe) else 1)


def _add_kin(search: WarningSearch, question: Inquiry, candidates: list[_Candidate]) -> None:
    """Finds the patterns on the topic of the best matches, whether or not they share a word with the question."""
    leaders = sorted(candidates, key=lambda candidate: -candidate.match)[:4]
    topic: dict[str, float] = defaultdict(float)
    for leader in leaders:
        for tag in topics_of(leader.record):
            topic[tag] += leader.match**4 * _rarity(search.warning_index, "tags", tag)
    known = {candidate.record.id for candidate in candidates}
    words = " ".join(tag for leader in leaders[:2] for tag in leader.record.domain_tags)
    for hit in search.warnings(words, weights={"tags": 1}, limit=30):
        if hit.record.id not in known and not class_of(hit.record.id) and (weight := _weight(hit.record, question)):
            candidates.append(_Candidate(hit.record, weight, 0))
    total = sum(topic.values())
    for candidate in candidates if total else ():
        candidate.kinship = sum(topic.get(tag, 0) for tag in topics_of(candidate.record)) / total


def _pick(candidates: Iterable[_Candidate], shares: dict[str, float], strength: float, limit: int) -> list[Warning]:
    remaining = sorted(candidates, key=lambda candidate: candidate.record.id)
    picked: list[Warning] = []
    classes: Counter[str] = Counter()
    kin = _TASK_KINSHIP if strength < _TASK_LIKE else _KINSHIP
    facets: Counter[frozenset[str]] = Counter()

    def worth(candidate: _Candidate) -> float:
        record = candidate.record
        repeats = classes[record.cwe[0]] if record.cwe else 0
        alike = facets[frozenset(record.domain_tags)]
        vote: float = strength * max((shares.get(cwe, 0) for cwe in record.cwe if not classes[cwe]), default=0) ** _ROOT
        own = candidate.match + kin * candidate.kinship
        if candidate.derived:
            return vote + candidate.weight * own * 0.6 ** max(repeats, alike)
        # A curated pattern is one case of its class, so it takes the class's vote only if it matches well itself.
        vote *= min(1.0, candidate.match / 0.9)
        return vote + candidate.weight * own * 0.93**repeats * 0.96**alike

    while remaining and len(picked) < limit and worth(best := max(remaining, key=worth)) >= _FLOOR:
        picked.append(best.record)
        classes.update(best.record.cwe)
        facets[frozenset(best.record.domain_tags)] += 1
        same = best.derived and best.record.cwe
        remaining = [c for c in remaining if c is not best and not (c.derived and c.record.cwe == same)]
    return picked
