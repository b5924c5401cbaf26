"""Which of a library's warnings are about a task.

Among hundreds of warnings, some share a word with any text, and a severe one would stop the agent. A library's warning
says what it is about in its title, tags and search terms, so the text must name that subject.
"""

from functools import cached_property
from itertools import pairwise
from math import log

from mindpack.recall.derived import class_of, for_stack
from mindpack.recall.everyday import emphasis, emphasised, everyday_terms
from mindpack.recall.index import Index, Match, narrowed, or_labelled
from mindpack.recall.records import (
    VARIANT,
    prose,
    stack_label,
    stored_record,
    subject_of,
    topic_label,
    topics_of,
    type_label,
)
from mindpack.records.kinds import WARNING
from mindpack.records.model import Warning
from mindpack.records.scope import task_types
from mindpack.text.words import all_terms, content_terms

#: How many of the most similar warnings are looked at for each place.
_CANDIDATES_A_PLACE = 3
#: Tasks of these types are on any subject, so the type alone calls up none of a library's warnings.
_GENERAL_TYPES = """code_generation code_debugging refactoring architecture security_review performance
    research_synthesis planning creative_writing multi_step_workflow""".split()
#: What a word counts for if the warning only uses it in passing.
_IN_PASSING = 0.35
#: The share of the text that a warning must cover if no telling word names its subject.
_MOST_OF_THE_TEXT = 0.75
#: The share that is enough if its subject has three of the text's words, or two side by side.
_WITH_A_PHRASE = 0.5
#: A derived pattern is general, so a curated one that matches as well goes first.
_DERIVED = 0.7
#: The share of the best score that a match needs if it is on the same topic, and if it is on another.
_SAME_TOPIC = 0.55
_OTHER_TOPIC = 0.8


class Subjects:
    def __init__(self, index: Index, libraries: list[str], text: str, terms: list[str], task_type: str) -> None:
        self._index, self._text, self._terms = index, text, terms
        self._libraries = libraries
        self._telling = set(terms) - everyday_terms()
        self._types = [type_label(task_type)] if task_type and task_type not in _GENERAL_TYPES else []

    def best(self, limit: int) -> list[Match]:
        """The warnings that are about the text, best first. Each subject that a tag names is sure of a place."""
        words = emphasised(self._terms, {"subject": 1 - _IN_PASSING, "text": _IN_PASSING})
        query = narrowed(or_labelled(words, self._types), having=self._libraries, lacking=[VARIANT])
        chosen = self._choose(self._index.search(query, limit * _CANDIDATES_A_PLACE), limit)
        topics = {tag for _, tags in chosen for tag in tags}
        extra: list[Match] = []
        for term in self._terms:
            if len(extra) < limit // 2 and term in self._telling and term not in topics and self._is_topic(term):
                for match, tags in self._choose(self._index.search(narrowed(query, having=[topic_label(term)]), 3), 1):
                    extra.append(match)
                    topics |= tags
        return sorted([match for match, _ in chosen[: limit - len(extra)]] + extra, key=lambda match: -match.score)

    def _choose(self, matches: list[Match], limit: int) -> list[tuple[Match, set[str]]]:
        """The best of the matches, each with its topics."""
        found: list[tuple[Match, Warning]] = []
        for match in matches:
            if found and match.score < found[0][0].score * _SAME_TOPIC and not self._types:
                break
            if len(found) >= limit and match.score < found[limit - 1][0].score:
                break
            warning = stored_record(WARNING, self._index.payload(match))[0]
            if self._is_for_the_type(warning) or self._is_about(warning):
                found.append((self._narrowest(warning, match) if class_of(warning.id) else match, warning))
                found.sort(key=lambda pair: -pair[0].score)
        chosen: list[tuple[Match, set[str]]] = []
        for match, warning in found:
            tags = set(filter(self._is_topic, topics_of(warning)))
            share = _SAME_TOPIC if any(tags & earlier for _, earlier in chosen) else _OTHER_TOPIC
            if match.score >= found[0][0].score * share or self._is_for_the_type(warning):
                chosen.append((match, tags))
        return chosen[:limit]

    def _is_topic(self, term: str) -> bool:
        """Whether it is in the tags of some warnings, but not of much of the library."""
        return 0 < self._index.frequency("labels", topic_label(term)) <= len(self._index) / 4

    @cached_property
    def _weights(self) -> dict[str, float]:
        index = self._index
        return {
            term: log(2 + len(index) / (index.frequency("text", term) or 1)) * emphasis(term) for term in self._terms
        }

    @cached_property
    def _phrases(self) -> set[tuple[str, str]]:
        return set(pairwise(content_terms(self._text)))

    def _is_for_the_type(self, warning: Warning) -> bool:
        return bool(self._types) and self._types[0] in map(type_label, task_types(warning))

    def _is_about(self, warning: Warning) -> bool:
        subject, weights = all_terms(subject_of(warning)), self._weights
        if not self._telling.isdisjoint(subject):
            return True
        named = weights.keys() & subject
        phrase = len(named) > 2 or (len(named) == 2 and not self._phrases.isdisjoint(pairwise(subject)))
        needed = (_WITH_A_PHRASE if phrase else _MOST_OF_THE_TEXT) * sum(weights.values())
        needed -= sum(weights[term] for term in named)
        others = {term: weights[term] * (term in self._telling or _IN_PASSING) for term in weights.keys() - named}
        return sum(others.values()) >= needed and (
            sum(others[term] for term in others.keys() & all_terms(" ".join(prose(warning)))) >= needed
        )

    @cached_property
    def _stacks(self) -> list[str]:
        words = dict.fromkeys(word.strip(".,;:!?()\"'") for word in self._text.lower().split()[:200])
        return [word for word in words if self._index.frequency("labels", stack_label(word))]

    def _narrowest(self, warning: Warning, match: Match) -> Match:
        """A class's pattern for a language or framework that the text names, or else its general one."""
        narrower = (self._index.locate(for_stack(warning.id, stack)) for stack in self._stacks)
        return Match(match.score * _DERIVED, next(filter(None, narrower), match).address)
