"""Choosing and ordering what to recall."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from mindpack.clock import DAY
from mindpack.recall.cache import MindIndexes
from mindpack.recall.index import Index, Match, everything, narrowed, or_labelled
from mindpack.recall.ranker import Wording, bearing, hits
from mindpack.recall.records import ANTI_PATTERN, CATALOGUED, FAILED, SUNK_DRAFT, VARIANT, tag_label, type_label
from mindpack.recall.results import Recalled, episode_result, fact_result, record_result
from mindpack.records.confidence import EPISODE_DECAY_A_DAY, FLOOR, LOWEST, decayed
from mindpack.records.kinds import DOUBT, PROCEDURE, RULE, WARNING, Kind
from mindpack.state.experience import Episode, Fact
from mindpack.text.words import content_words

if TYPE_CHECKING:
    from tantivy import Query

_INDEXES = ("warning", "procedure", "rule", "episode", "fact", "doubt")

#: How many of the most similar records are ranked for each place in the result.
_CANDIDATES_A_PLACE = 8
#: Among many warnings some share a word with any text. The score that one needs grows with their number, up to this.
_BEYOND_CHANCE = 0.7
_MANY = 100
#: Tasks of these types are on any subject, so the type alone calls up none of a library's warnings.
_GENERAL_TYPES = """code_generation code_debugging refactoring architecture security_review performance
    research_synthesis planning creative_writing multi_step_workflow""".split()
#: A hard constraint that is at least this similar, as a share of the best match, outranks milder warnings for a place.
_CLOSE = 0.5
_HALF_LIFE = 180 * DAY
_LEAST_RECENCY = 0.75


class Cue(Struct, frozen=True):
    """What is asked for."""

    text: str
    task_type: str = ""
    tags: tuple[str, ...] = ()
    #: The most results of each sort.
    limit: int = 5
    #: The least confidence of any result but a warning. Without it, only facts, episodes and drafts have a floor.
    floor: float | None = None
    mistakes_only: bool = False
    #: Whether a task is starting, which needs every close hard constraint however many there are.
    gating: bool = False


def recency(time: float, now: float) -> float:
    """1 for today, falling half way to 0.75 every 180 days. Age orders records, but never hides one."""
    return float(_LEAST_RECENCY + (1 - _LEAST_RECENCY) * 0.5 ** (max(0.0, now - time) / _HALF_LIFE))


def episode_confidence(time: float, now: float) -> float:
    """Episodes are never rewritten, so their decay is worked out from their age."""
    return max(LOWEST, 1 - EPISODE_DECAY_A_DAY * (max(0.0, now - time) // DAY)) if time else 1.0


def recall_sections(mind: MindIndexes, cue: Cue, now: float) -> list[list[Recalled]]:
    """Warnings, procedures, rules, episodes, anti-patterns, facts and doubts, each best first."""
    search = _Search(dict(zip(_INDEXES, mind.indexes(*_INDEXES), strict=True)), cue, now)
    warnings, anti_patterns = search.warnings()
    if cue.mistakes_only:
        return [warnings, search.episodes(), anti_patterns]
    procedures, rules = search.records(PROCEDURE, search.typed), search.records(RULE, search.words)
    doubts = search.records(DOUBT, search.words)
    return [warnings, procedures, rules, search.episodes(), anti_patterns, search.facts(), doubts]


class _Search:
    def __init__(self, indexes: Mapping[str, Index], cue: Cue, now: float) -> None:
        self.indexes, self.cue, self.now = indexes, cue, now
        self._fading_floor = FLOOR if cue.floor is None else cue.floor
        self.wording = Wording(" ".join((cue.text, *cue.tags)), list(indexes.values()))
        self.types = [type_label(cue.task_type)] if cue.task_type else []
        self.blank = not self.wording.text.strip()
        self.words = everything() if self.blank and not self.types else self.wording.whole
        #: A record for the task's type matches even with no word in common.
        self.typed = or_labelled(self.words, self.types)

    def _best(
        self, index: Index, query: "Query", floor: float, aged: Callable[[float, float], float] | None = None
    ) -> list[tuple[float, Match]]:
        """`aged` gives the confidence of today from the stored one and its time."""
        limit, pool = self.cue.limit, self.cue.limit * _CANDIDATES_A_PLACE
        while matches := index.search(query, pool):
            times, confidences = index.numbers("time", matches), index.numbers("confidence", matches)
            if aged:
                confidences = list(map(aged, confidences, times))
            ranked = [
                (match.score * confidence * recency(time, self.now), match)
                for match, confidence, time in zip(matches, confidences, times, strict=True)
                if confidence >= floor
            ]
            if len(ranked) >= limit or len(matches) < pool:
                best = sorted(ranked, key=_score, reverse=True)[:limit]
                # Low confidence may put the closest match last, but never out of sight.
                if best and ranked[0][1].score > max(match.score for _, match in best):
                    best[-1] = ranked[0]
                return best
            pool *= _CANDIDATES_A_PLACE
        return []

    def records(self, kind: Kind, query: "Query") -> list[Recalled]:
        index = self.indexes[kind.name]
        if self.cue.floor is None and index.frequency("labels", SUNK_DRAFT):
            query = narrowed(query, lacking=[SUNK_DRAFT])
        return [_record(kind, index, match, score) for score, match in self._best(index, query, self.cue.floor or 0)]

    def warnings(self) -> tuple[list[Recalled], list[Recalled]]:
        """A library's warnings must bear on the text, and take at most half of the places that others could fill."""
        index, limit = self.indexes["warning"], self.cue.limit
        listed = 0 if self.blank else index.frequency("labels", CATALOGUED)
        apart = [ANTI_PATTERN] if index.frequency("labels", ANTI_PATTERN) else []
        anti_patterns = self._warnings(narrowed(self.typed, having=apart), 0) if apart else []
        bar = self.wording.eased(_BEYOND_CHANCE) * min(1, max(0, len(index) - listed) / _MANY) ** 2
        others = self._warnings(narrowed(self.typed, lacking=[*apart, CATALOGUED] if listed else apart), bar)
        library = self._from_library() if listed else []
        places = max(limit - len(library), (limit + 1) // 2)
        library = library[: limit - min(places, len(others))]
        return sorted([*self._fitting(others, places), *library], key=lambda item: -item.score), anti_patterns

    def _from_library(self) -> list[Recalled]:
        index, limit = self.indexes["warning"], self.cue.limit
        wording = Wording(self.wording.text, [index], CATALOGUED)
        bar = wording.library_bar
        # "redis cache" looks something up, and "run the tests" does not.
        keywords = len(wording.text.split()) <= len(content_words(wording.text))
        found = bearing(WARNING, index, wording, limit, wording.eased(bar) if keywords else bar)
        if self.types and self.cue.task_type not in _GENERAL_TYPES:
            typed = narrowed(narrowed(self.typed, having=self.types), having=[CATALOGUED], lacking=[VARIANT])
            shown = {hit.record.id for hit in found}
            found += [hit for hit in hits(WARNING, index, index.search(typed, limit)) if hit.record.id not in shown]
        return [record_result(WARNING, one, home, score * one.effective_confidence) for score, one, home in found]

    def _warnings(self, query: "Query", bar: float) -> list[Recalled]:
        matches = self.indexes["warning"].search(query, self.cue.limit * _CANDIDATES_A_PLACE)
        matches = [match for match in matches if match.score >= bar]
        results = self._placed(matches)
        if len(matches) > len(results) and not self.blank:
            shown = {item.id for item in results}
            close = self._placed([match for match in matches if match.score >= _CLOSE * matches[0].score], len(matches))
            results += [item for item in close if item.hard_constraint and item.id not in shown]
        return self._fitting(sorted(results, key=lambda item: -item.score), self.cue.limit)

    def _fitting(self, results: list[Recalled], places: int) -> list[Recalled]:
        """Keeps the best match, then hard constraints, then the rest, all in their order."""
        by_need = sorted(range(len(results)), key=lambda at: at > 0 and not results[at].hard_constraint)
        kept = set(by_need[:places])
        return [item for at, item in enumerate(results) if at in kept or (self.cue.gating and item.hard_constraint)]

    def _placed(self, matches: list[Match], places: int = 0) -> list[Recalled]:
        """Similarity alone earns a place, so that low confidence never hides a warning. It does set the order."""
        index, limit = self.indexes["warning"], places or self.cue.limit
        # Among those that tie for the last place, the usual ranking decides.
        matches = [match for match in matches if match.score >= matches[:limit][-1].score]
        numbers = zip(matches, index.numbers("confidence", matches), index.numbers("time", matches), strict=True)
        ranked = [(match.score * confidence * recency(time, self.now), match) for match, confidence, time in numbers]
        chosen = sorted(ranked, key=lambda pair: (pair[1].score, pair[0]), reverse=True)[:limit]
        return [_record(WARNING, index, match, score) for score, match in sorted(chosen, key=_score, reverse=True)]

    def episodes(self) -> list[Recalled]:
        if not (index := self.indexes["episode"]):
            return []
        query = self.words if self.wording.rarity else self.typed
        query = narrowed(query, having=[FAILED] if self.cue.mistakes_only else ())
        results = []
        for score, match in self._best(
            index, query, self._fading_floor, lambda _, time: episode_confidence(time, self.now)
        ):
            episode = msgspec.json.decode(index.payload(match), type=Episode)
            results.append(episode_result(episode, episode_confidence(episode.time, self.now), score))
        return results

    def facts(self) -> list[Recalled]:
        if not (index := self.indexes["fact"]):
            return []
        tags = (*self.cue.tags, self.cue.task_type)
        about = content_words(" ".join((self.cue.text, *tags)))
        results = []
        query = or_labelled(self.words, [tag_label(tag) for tag in tags if tag])
        for score, match in self._best(
            index, query, self._fading_floor, lambda stored, time: decayed(stored, time, self.now)
        ):
            fact = msgspec.json.decode(index.payload(match), type=Fact)
            results.append(fact_result(fact, fact.confidence_at(self.now), score))
            results[-1].transfer = _is_transfer(fact, about)
        return results


def _score(pair: tuple[float, Match]) -> float:
    return pair[0]


def _record(kind: Kind, index: Index, match: Match, score: float) -> Recalled:
    [(_, record, home)] = hits(kind, index, [match])
    return record_result(kind, record, home, score)


def _is_transfer(fact: Fact, about: frozenset[str]) -> bool:
    """Whether only a tag links the fact to the task, and the fact is otherwise about something else."""
    tags = [words for tag in fact.domain_tags if (words := content_words(tag))]
    shared = [tag for tag in tags if tag <= about]
    common = content_words(fact.statement) & about
    return bool(shared) and (not common or (len(shared) < len(tags) and not common.difference(*shared)))
