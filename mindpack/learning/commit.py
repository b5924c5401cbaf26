"""What the families of methods that learn have in common: a mind's facts and logs within a transaction."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from mindpack import limits
from mindpack.errors import LimitError, UsageError
from mindpack.learning.known import Known
from mindpack.learning.memory import Memory
from mindpack.recall.indexed import Indexed
from mindpack.records import lenient
from mindpack.records.kinds import KINDS, Data
from mindpack.state.experience import EPISODES_FILE, FACTS_FILE, MUTATIONS_FILE, Episode, fact_table, read_episode
from mindpack.store.transaction import Transaction

T = TypeVar("T")

#: The most items in any list that describes a task.
MOST_ITEMS = 200


def random_id() -> str:
    return os.urandom(6).hex()


class Remembering(Indexed):
    #: Who mutations.jsonl says made a change, and the session that episodes and questions belong to.
    actor = "mindpack"
    session_id = ""
    new_id: Callable[[], str] = staticmethod(random_id)

    def _learn(self, plan: Callable[[Transaction, Memory], T], *, dry_run: bool = False) -> T:
        """As `_change`, and it also commits the facts and the mutations."""
        facts = self.folder.memory / FACTS_FILE

        def whole(transaction: Transaction) -> T:
            memory = Memory(
                transaction.workspace,
                lambda: fact_table(transaction.read(facts), str(facts)),
                lambda: self._known(transaction),
                self.new_id,
                self.actor,
            )
            result = plan(transaction, memory)
            if memory.facts_changed:
                transaction.write(facts, memory.facts.render())
            transaction.append(self.folder.memory / MUTATIONS_FILE, memory.mutations)
            return result

        return self._change(whole, dry_run=dry_run)

    def _known(self, transaction: Transaction) -> Known:
        from mindpack.merge.installed import waiting
        from mindpack.text.wording import compare

        names = [*(kind.name for kind in KINDS), "fact"]
        shelves = dict(zip(names, self._index.shelves(*names), strict=True))
        # What screening held stays out of this, since a match is shown to the agent.
        held = [
            replace(
                holdings.published[original_id],
                **{holdings.kind.id_field: holdings.local_id(original_id)},
                inherited=True,
            )
            for holdings, original_id, placement in waiting(transaction.workspace)
            if holdings.release.licensed and not placement.flag
        ]
        return Known(shelves, lambda one, other: compare(one, other) in ("reversed", "number"), held)

    def _lines(self, transaction: Transaction, file: str, read: Callable[[Data, int], T], notes: list[str]) -> list[T]:
        """A log's lines. Those that cannot be used are named in `notes`."""
        path, problems = self.folder.memory / file, list[str]()
        found = list(lenient.read_lines(transaction.read(path), str(path), read, problems))
        notes += problems[:10] + [f"{path}: {len(problems) - 10:,} more lines were skipped."] * (len(problems) > 10)
        return found

    def _episodes(self, transaction: Transaction, notes: list[str]) -> list[Episode]:
        """One for each task, oldest first."""
        episodes = self._lines(transaction, EPISODES_FILE, read_episode, notes)
        return list({episode.task_id: episode for episode in episodes}.values())

    def _episode(self, task_id: str) -> Episode | None:
        payload = self._index.shelves("episode")[0].find(task_id)
        return None if payload is None else msgspec.json.decode(payload, type=Episode)


def given_texts(name: str, value: Any) -> tuple[str, ...]:
    """One text or several, within the limits of a record's field, since they may become one."""
    texts = lenient.texts(value if value is None or isinstance(value, str) else list(value))
    try:
        size = sum(len(text.encode()) for text in texts)
    except UnicodeEncodeError:
        raise UsageError(f"'{name}' is not valid Unicode text.", "Remove the lone surrogates.") from None
    if len(texts) > MOST_ITEMS or size > limits.TEXT_BYTES:
        raise LimitError(
            f"'{name}' is too long.", f"Summarise it in at most {MOST_ITEMS} items and {limits.TEXT_BYTES:,} bytes."
        )
    return texts


def given_text(name: str, value: str | None) -> str:
    return "".join(given_texts(name, value))


def given_share(name: str, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise UsageError(f"'{name}' is {value!r}.", "Give a number from 0 to 1.")
    return value
