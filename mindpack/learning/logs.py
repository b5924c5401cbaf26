"""Reading a mind's logs of episodes, questions and mutations."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from mindpack.context import Context
from mindpack.learning.teaching import Question, read_questions
from mindpack.recall.cache import indexes_as_they_are
from mindpack.records import lenient
from mindpack.records.kinds import Data
from mindpack.state.experience import Episode, read_episode
from mindpack.store.folder import EPISODES_FILE, TEACHING_FILE
from mindpack.store.transaction import Transaction

T = TypeVar("T")


def logged_lines(transaction: Transaction, file: str, read: Callable[[Data, int], T], notes: list[str]) -> list[T]:
    """A log's lines. Those that cannot be used are named in `notes`."""
    path, problems = transaction.folder.memory / file, list[str]()
    found = list(lenient.read_lines(transaction.read(path), str(path), read, problems))
    notes += problems[:10]
    if len(problems) > 10:
        notes.append(f"{path}: {len(problems) - 10:,} more lines were skipped.")
    return found


def logged_episodes(transaction: Transaction, notes: list[str]) -> list[Episode]:
    """One for each task, oldest first."""
    episodes = logged_lines(transaction, EPISODES_FILE, read_episode, notes)
    return list({episode.task_id: episode for episode in episodes}.values())


def stored_episode(context: Context, task_id: str) -> Episode | None:
    payload = context.shared(indexes_as_they_are).indexes("episode")[0].find(task_id)
    return None if payload is None else msgspec.json.decode(payload, type=Episode)


def logged_questions(transaction: Transaction, notes: list[str]) -> list[Question]:
    return [asked for line in logged_lines(transaction, TEACHING_FILE, read_questions, notes) for asked in line]
