"""library install, library query and library build."""

import shutil
import textwrap
from collections.abc import Callable
from typing import Any

import click

from mindpack.cli.outcomes import describe_import, dry_run_option, strategy_option
from mindpack.cli.packing import describe_written, sealing_options, with_passphrase
from mindpack.cli.progress import progress_bars
from mindpack.cli.views import MOST, flags, say_field, say_more
from mindpack.errors import NotFoundError
from mindpack.library.build.build import LibraryBuilt, build_library
from mindpack.library.install import LIBRARY_NAME
from mindpack.library.query import MOST_RESULTS
from mindpack.mind import Mind
from mindpack.records.kinds import WARNING, Data
from mindpack.records.model import Warning
from mindpack.terminal.command import group, mind_path, options
from mindpack.terminal.output import say, show
from mindpack.text.display import brief, count

_GET_IT = "Get it with: mindpack library install"


@group(example='mindpack library install\nmindpack library query "I\'m writing a database migration"')
def library() -> None:
    """Install, ask or build the library of known failure modes."""


@library.command(example="mindpack library install")
@strategy_option
@dry_run_option
def install(strategy: str, dry_run: bool) -> None:
    """Put the core that ships with mindpack in the mind. It needs no network."""
    report = Mind(mind_path()).install_library(strategy=strategy, dry_run=dry_run)
    if report.added and not dry_run:
        report.notes.append('Try: mindpack library query "I\'m writing a database migration"')
    show(report, describe_import)


#: The parameters of every command that asks for failure modes.
query_options: Callable[[Any], Any] = options(
    click.argument("text", nargs=-1),
    click.option("--language", metavar="L", help="Such as python or Node.js. Default: any that TEXT names."),
    click.option("--framework", metavar="F", help="Such as django. Default: any that TEXT names."),
    click.option("--domain", metavar="D", help="Such as payments or database."),
    click.option("--task-type", metavar="TYPE", help="Such as security_review or architecture."),
    click.option("--pattern", metavar="P", help="A technique that you are using, such as retry."),
    click.option(
        "--limit", type=click.IntRange(1, MOST_RESULTS), default=5, show_default=True, help="The most to show."
    ),
)


@library.command(
    example='mindpack library query "I\'m implementing JWT auth in Node.js"\n'
    "mindpack library query security --domain payments"
)
@query_options
def query(text: tuple[str, ...], **given: Any) -> None:
    """Show the failure modes that matter for a task, with causes and fixes."""
    mind = Mind(mind_path())
    if not mind.folder.exists():
        raise NotFoundError(f"There is no mind at {mind.path}, and so no failure-mode library.", _GET_IT)
    found, installed = mind.failure_modes(" ".join(text), **given), mind.has_library()

    def describe(_: Data) -> None:
        for place, record in enumerate(found, 1):
            say_failure_mode(place, record)
        if not installed:
            say(("This mind has no failure-mode library. ", "warn"), _GET_IT)
        elif not found:
            say("Nothing in the library fits. Try naming the technique, such as retries, uploads or a migration.")

    hint = {} if installed else {"hint": _GET_IT}
    show({"results": list(map(as_data, found)), "library_installed": installed} | hint, describe)


def as_data(record: Warning) -> Data:
    fields = {name: getattr(record, name) for name in WARNING.portable if name != "search_terms"}
    home = {name: getattr(record, name) for name in ("inherited", "origin", "confidence", "draft")}
    return {"id": record.id} | fields | home


def say_failure_mode(place: int, record: Warning) -> None:
    width = max(40, min(shutil.get_terminal_size((120, 0)).columns, 120) - 20)

    def wrapped(text: str, indent: str = "") -> str:
        return textwrap.fill(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    say((f"{place}. {brief(record.title, 200)}", "bold"))
    facts = ", ".join(filter(None, (f"severity {record.severity}", *record.cwe, flags(record))))
    say("   ", (brief(record.id, 200), "id"), (f"  {brief(facts, 200)}", "dim"))
    for name, text in (
        ("what happens", wrapped(record.description)),
        ("root cause", wrapped(record.root_cause)),
        ("how to avoid", wrapped(record.how_to_avoid)),
        ("frequency", wrapped(record.frequency)),
        ("references", "\n".join(wrapped(reference, "  ") for reference in record.references)),
    ):
        if text:
            say_field(name, text, indent="   ")
    say()


@library.command(
    example="mindpack library build 2027.2 -o failure-modes.mindpack --download\n"
    "mindpack library build 2027.2 --name acme/failure-modes --cwe cwec_latest.xml.zip --osv all.zip --nvd pages/",
    mind=False,
)
@click.argument("version")
@click.option("--name", default=LIBRARY_NAME, show_default=True, help="The pack's name.")
@click.option("--cwe", type=click.Path(), help="MITRE's CWE catalogue as XML: plain, gzipped or zipped.")
@click.option("--osv", type=click.Path(), multiple=True, help="OSV records: a folder, zip, JSON or JSON Lines.")
@click.option("--nvd", type=click.Path(), multiple=True, help="NVD API 2.0 responses: a folder, zip or file.")
@click.option("--download", is_flag=True, help="Fetch each source that has no path. NVD_API_KEY makes it quicker.")
@sealing_options
def build(**given: Any) -> None:
    """Make the full library: the core, and patterns derived from advisories.

    VERSION is the year and the month, as in 2027.2. Under the core's name, it must be later than the core's.
    """

    def run(passphrase: str | None) -> "LibraryBuilt":
        with progress_bars(log=True) as progress:
            return build_library(passphrase=passphrase, progress=progress, **given)

    show(with_passphrase(run), _describe_built)


def _describe_built(built: "LibraryBuilt") -> None:
    for source in built.sources:
        say(f"Read {count(source.records, f'{source.kind.upper()} record')} from {source.path}")
    if built.skipped:
        say("Left out: ", ", ".join(f"{reason} {number:,}" for reason, number in built.skipped.items()))
    if built.malformed:
        say((f"Malformed, and passed over: {built.malformed_count:,}", "warn"))
        for problem in built.malformed[:MOST]:
            say(f"  {brief(problem, 300)}")
        say_more(built.malformed_count)
    say(f"Patterns: {built.curated:,} curated, {built.derived:,} derived from {built.advisories:,} advisories")
    if not built.sources:
        say(("No source was given, so this is the core alone. ", "warn"), "Add --download, or --cwe, --osv and --nvd.")
    describe_written(built)
