"""Times recall in a running process against SQLite FTS5, on the same records and ten-word queries.

    python -m benchmarks.recall [--text DIR] [--sizes 10000] [--queries 300]

FTS5 gets its best case: one table in memory with Porter stemming, asked for any of the words and the best 20 by rank,
which is as many records as recall returns. Each query is ten running words from a sentence of the corpus. The two are
timed in turn, query by query. The table also shows the same queries cut to their content words, which FTS5 does not
do for itself, and a whole `mind_recall` call from the SDK's client over stdio.
"""

import argparse
import asyncio
import os
import random
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.corpus import Corpus, add_arguments, make_corpus, prose, read_sentences, write_mind
from benchmarks.process import expect
from mindpack import Mind
from mindpack.text.words import content_words

WORDS = 10
#: The most that recall may take, as a share of FTS5's time, in a mind of `TARGET_SIZE` records.
TARGET, TARGET_SIZE = 0.5, 10_000

Search = Callable[[str], Sequence[object]]


def ten_word_queries(sentences: Sequence[str], number: int, *, content_only: bool) -> list[str]:
    queries, rng = [], random.Random(1)
    for sentence in rng.sample(list(sentences), len(sentences)):
        words = [word for word in re.findall(r"[A-Za-z]+", sentence) if not content_only or content_words(word)]
        if len(words) >= WORDS:
            start = rng.randrange(len(words) - WORDS + 1)
            queries.append(" ".join(words[start : start + WORDS]))
        if len(queries) == number:
            break
    return queries


def fts5(corpus: Corpus) -> Search:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE records USING fts5(text, tokenize='porter unicode61')")
    rows = [(" ".join(prose(name, record)),) for name, records in corpus.records.items() for record in records]
    database.executemany("INSERT INTO records VALUES (?)", rows)
    database.execute("INSERT INTO records(records) VALUES ('optimize')")

    def search(query: str) -> Sequence[object]:
        match = " OR ".join(f'"{word}"' for word in query.split())
        return database.execute("SELECT text FROM records(?) ORDER BY rank LIMIT 20", (match,)).fetchall()

    return search


def median_times(searches: Sequence[Search], queries: Sequence[str]) -> list[float]:
    """Each search's median, in milliseconds."""
    times: list[list[float]] = [[] for _ in searches]
    found = [0] * len(searches)
    for query in queries:
        for at, search in enumerate(searches):
            started = time.perf_counter()
            found[at] += bool(search(query))
            times[at].append((time.perf_counter() - started) * 1000)
    expect(min(found) >= 0.9 * len(queries), f"of {len(queries)} queries, these many found anything: {found}")
    return list(map(statistics.median, times))


async def over_stdio(mind: Path, queries: Sequence[str]) -> float:
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "mindpack", "mcp", "--mind", str(mind)]
    environment = os.environ | {"MINDPACK_HOME": str(mind.parent / "home")}
    times = []
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment)) as client:
        for query in queries:
            started = time.perf_counter()
            result = await client.call_tool("mind_recall", {"context_keywords": query})
            times.append((time.perf_counter() - started) * 1000)
            expect(not result.is_error, f"mind_recall failed: {result.content}")
    return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--queries", type=int, default=300)
    parser.set_defaults(sizes=[TARGET_SIZE])
    arguments = parser.parse_args()
    sentences, missed = read_sentences(arguments.text)[0], False
    print("| Records | Queries | recall, ms | FTS5, ms | Ratio | Over stdio, ms |\n|---|---|---|---|---|---|")
    for size in arguments.sizes:
        corpus = make_corpus(sentences, size)
        with tempfile.TemporaryDirectory() as folder:
            write_mind(corpus, path := Path(folder) / "mind")
            mind, peer = Mind(path), fts5(corpus)
            mind.recall("build the index")
            for label, content_only in (("running words", False), ("content words", True)):
                queries = ten_word_queries(sentences, arguments.queries, content_only=content_only)
                ours, theirs = median_times([mind.recall, peer], queries)
                whole = asyncio.run(over_stdio(path, queries))
                print(f"| {size:,} | {label} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} | {whole:.2f} |")
                missed |= size == TARGET_SIZE and ours > TARGET * theirs
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
