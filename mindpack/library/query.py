"""Asking the failure-mode library in a mind."""

from mindpack.context import Context
from mindpack.errors import UsageError
from mindpack.library.question import ask
from mindpack.library.ranking import rank
from mindpack.recall.cache import MindIndexes
from mindpack.recall.index import any_term, narrowed
from mindpack.recall.records import CATALOGUED, WarningSearch
from mindpack.records.model import Warning

MOST_RESULTS = 100


def failure_modes(
    context: Context,
    text: str,
    limit: int,
    task_type: str | None,
    language: str | None,
    framework: str | None,
    domain: str | None,
    pattern: str | None,
) -> list[Warning]:
    if not 1 <= limit <= MOST_RESULTS:
        raise UsageError(f"The limit is {limit}.", f"Ask for 1 to {MOST_RESULTS} failure modes.")
    question = ask(text, task_type=task_type, language=language, framework=framework, domain=domain, pattern=pattern)
    return rank(WarningSearch(*context.shared(MindIndexes).indexes("warning", "example", "class")), question, limit)


def has_library(context: Context) -> bool:
    [index] = context.shared(MindIndexes).indexes("warning")
    return bool(index.search(narrowed(any_term(["cwe"], {"title": 1}), having=[CATALOGUED]), 1))
