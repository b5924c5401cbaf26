"""Records as an agent is answered with them: short in a list, and whole when it asks for one."""

from collections.abc import Iterable

from msgspec import Struct

from mindpack.agents.loaded import Loaded
from mindpack.errors import InputError, NotFoundError
from mindpack.learning.perception import Perceived
from mindpack.mind import Mind
from mindpack.recall.results import Recalled
from mindpack.records.kinds import kind_of
from mindpack.records.model import SKILL_FILE, Procedure, Record, Warning
from mindpack.records.text import field_text
from mindpack.source.markdown import heading_text
from mindpack.text.display import brief, some

_PAGE_CHARS = 24_000


class Read(Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    #: For an inherited record, its pack and version.
    inherited_from: str = ""
    draft: bool = False
    #: A skill's files.
    files: tuple[str, ...] = ()
    #: Where the text goes on, if it does.
    next_start: int = 0


def listed(results: Iterable[Recalled]) -> list[Recalled]:
    """A rule from Markdown is told with its headings. A skill or a write-up says how to get the rest."""
    results = list(results)
    for item in results:
        item.content.pop("triggers", None)
        if not isinstance(record := item.record, Record):
            continue
        if record.headings:
            item.content["section"] = brief(" > ".join(map(heading_text, record.headings)), 200)
        if item.content.pop("skill_files", None) or getattr(record, "write_up", "") or item.truncated:
            item.content["more"] = "Call mind_read with this id."
    return results


def without_loaded(perceived: Perceived, loaded: Loaded) -> Perceived:
    """What the agent's files already say is only named."""
    for name in ("active_warnings", "relevant_procedures", "golden_rules", "anti_patterns", "doubts"):
        results = getattr(perceived, name)
        known = [item.id for item in results if isinstance(item.record, Record) and loaded.has(item.record)]
        perceived.already_in_your_files.extend(known)
        results[:] = listed(item for item in results if item.id not in known)
    return perceived


def read(mind: Mind, record_id: str, file: str, start: int) -> Read:
    """Held and archived records are in no table, so they cannot be read."""
    try:
        record = mind.show(record_id).record
    except NotFoundError as error:
        try:
            record = Mind.of_user(home=mind.home).show(record_id).record
        except NotFoundError:
            raise error from None
    text, start = _whole(record.in_effect(), file), max(0, start)
    end, origin = start + _PAGE_CHARS, record.origin
    return Read(
        record.id,
        text[start:end],
        (f"{origin.pack} {origin.version}" if origin else "another mind") if record.inherited else "",
        record.draft,
        tuple(one.path for one in record.files) if isinstance(record, Procedure) and not file else (),
        end if end < len(text) else 0,
    )


def _whole(record: Record, path: str) -> str:
    files = {one.path: one for one in record.files} if isinstance(record, Procedure) else {}
    if path or files:
        if (file := files.get(path or SKILL_FILE)) is None:
            raise NotFoundError(
                f"{record.id} has no file {brief(path)}.", f"Its files: {some(list(files), 20) or 'none'}."
            )
        if file.text is None:
            raise InputError(f"{file.path} is not text.", "A person can run `mindpack sync --target skills` to get it.")
        return file.text
    if isinstance(record, Warning) and record.write_up:
        return record.write_up
    names = (name for name in kind_of(record).content_fields if name != "search_terms")
    return "\n".join(f"{name}: {field_text(name, value)}" for name in names if (value := getattr(record, name)))
