"""Turning a record as a program or a person wrote it into a typed one, or saying what is wrong with it."""

import re
from functools import lru_cache
from typing import Any

import msgspec

from mindpack import limits
from mindpack.errors import InputError
from mindpack.records.kinds import LAYOUT, Data, Kind
from mindpack.records.model import Origin, Record, Step, Transition, Trigger, Warning
from mindpack.records.steps import with_usual_keys

_HINTS = {
    "severity": "Give a whole number from 1 to 5.",
    "confidence": "Give a number from 0.1 to 1.0.",
    "activation": "Give always, paths, on-request or manual.",
    "steps": 'Give a list of steps, each a text or an object with an "action".',
    "triggers": 'Give a list of tables, each with `on` ("command", "edit" or "error") and `match`.',
}
#: Minds were in use before these were fields, so a value that does not fit is taken for another program's.
_LATER_FIELDS = frozenset({"activation", "files", "write_up", "triggers", *LAYOUT})
_WORD_LISTS = frozenset({"domain_tags", "languages", "frameworks", "task_types", "cwe"})
#: Other programs have fields of their own that are spelled much like these.
_NEVER_MEANT = frozenset({"origin", "when", "files", "triggers", *LAYOUT})
#: These are a letter away from a field, and are words that programs use for fields of their own.
_OTHER_WORDS = frozenset("language framework path reference task_type resolver resolves drift step".split())


def read_record(kind: Kind, data: Any, where: str, *, portable_only: bool = False) -> Record:
    """The typed record. `where` names its place in errors.

    With `portable_only`, as for text that a person typed, any other field is an error and not ignored.
    """
    if not isinstance(data, dict):
        raise InputError(f"{where}: a record must be an object with fields.", "Correct or remove it.")
    if data.get(kind.id_field) in (None, ""):
        check_spelling(kind, data, where)
        raise InputError(f"{where}: field '{kind.id_field}' is missing.", f"Give each {kind.name} a unique id.")
    where = f"{where} ({str(data[kind.id_field])[:80]})"
    check_spelling(kind, data, where, own_fields=not portable_only)
    if portable_only:
        _refuse_unknown(kind, data, where)
    try:
        record = msgspec.convert(_tidy(kind, data, strict=portable_only), kind.type, strict=False)
    except UnicodeEncodeError:
        raise InputError(f"{where}: a field is not valid Unicode.", "Correct its text.") from None
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        field = path.rstrip("`")
        hint = _HINTS.get(re.split(r"\W", field)[0], "Correct the field, or leave it out.")
        raise InputError(f"{where}, field '{field}': {problem}.", hint) from None
    if not (record.headline or record.claim):
        raise InputError(f"{where}: the {kind.name} has no text.", f"Fill in its '{kind.headline_field}'.")
    if record.activation == "paths" and not record.paths:
        raise InputError(
            f"{where}: its activation is 'paths', but it has none.", "Give 'paths', or another activation."
        )
    if portable_only:
        check_triggers(record, where)
    return record


def check_triggers(record: Record, where: str = "") -> None:
    """Compiles each of a warning's triggers, and runs its examples."""
    if not isinstance(record, Warning) or not record.triggers:
        return
    where = where or f"Warning {record.id}"
    if len(record.triggers) > limits.TRIGGERS:
        raise InputError(f"{where}: it has more than {limits.TRIGGERS} triggers.", "Split the warning.")
    for number, trigger in enumerate(record.triggers, 1):
        if problem := _problem_with(trigger):
            raise InputError(f"{where}, trigger {number}: {problem}.", "Correct the trigger or its example.")


@lru_cache(maxsize=4096)
def _problem_with(trigger: Trigger) -> str:
    from mindpack.records.triggers import problem_with

    if max(map(len, (trigger.match, trigger.unless, *trigger.paths))) > limits.PATTERN_CHARS:
        return f"a pattern is over {limits.PATTERN_CHARS:,} characters"
    return problem_with(trigger, trigger.fires, trigger.quiet)


def check_spelling(kind: Kind, data: Any, where: str, *, own_fields: bool = True) -> None:
    """Refuses "Statement" or "statment" in place of the field, which would otherwise be taken as left out."""
    if not isinstance(data, dict):
        return
    parts: list[tuple[Data, type[msgspec.Struct]]] = [(data, kind.type)]
    parts += [(step, Step) for step in _as_list(data.get("steps")) if isinstance(step, dict)]
    moves = [move for part, _ in parts for move in _as_list(part.get("transitions"))]
    parts += [(move, Transition) for move in moves if isinstance(move, dict)]
    for part, shape in parts:
        if found := misspelt(shape, tuple(part)):
            key, name = found
            own = f" or, if it is a field of your own, '_{key}'" if own_fields else ""
            raise InputError(f"{where}: '{key}' is not a field.", f"Spell it '{name}'{own}.")


@lru_cache(maxsize=1024)
def misspelt(shape: type[msgspec.Struct], keys: tuple[str, ...]) -> tuple[str, str] | None:
    """The first key that stands in for a field that is not there, and that field."""
    missing = {
        _letters(name): name for name in shape.__struct_fields__ if name not in keys and name not in _NEVER_MEANT
    }
    for key in keys:
        # A leading underscore marks a program's own field.
        if key in shape.__struct_fields__ or key in _OTHER_WORDS or key.startswith(("_", "$")):
            continue
        typed = _letters(key)
        for letters, name in missing.items():
            if typed == letters or _is_slip(typed, letters):
                return key, name
    return None


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.strip().lower())


def _is_slip(typed: str, name: str) -> bool:
    """Whether one letter is missing, extra, wrong or swapped. Names as short as `cwe` have innocent neighbours."""
    if len(name) < 5 or abs(len(typed) - len(name)) > 1 or len(set(typed) ^ set(name)) > 2:
        return False
    from rapidfuzz.distance import OSA

    return OSA.distance(typed, name) == 1


def _refuse_unknown(kind: Kind, data: Data, where: str) -> None:
    parts: list[tuple[Any, tuple[str, ...]]] = [(data, kind.portable)]
    parts += [(step, Step.__struct_fields__) for step in _as_list(data.get("steps"))]
    holders = [part for part, _ in parts if isinstance(part, dict)]
    parts += [(move, Transition.__struct_fields__) for part in holders for move in _as_list(part.get("transitions"))]
    parts += [(trigger, Trigger.__struct_fields__) for trigger in _as_list(data.get("triggers"))]
    for part, known in parts:
        if not isinstance(part, dict):
            continue
        for name in part:
            if name not in known:
                raise InputError(f"{where}: '{name}' is not a field here.", f"The fields are: {', '.join(known)}.")


def _tidy(kind: Kind, data: Data, *, strict: bool) -> Data:
    """Reads nulls as missing, a number as its text, and one text as a list, wherever the meaning is plain."""
    tidied: Data = {}
    for name in kind.type.__struct_fields__:
        value, default = data.get(name), getattr(kind.blank, name)
        if value is None or value == "":
            continue
        if name == "triggers":
            value = list(map(_tidy_trigger, _as_list(value)))
        if name == "origin":
            # Another program may have its own field of this name.
            if isinstance(value, Origin) or (isinstance(value, dict) and (data.get("inherited") or _is_origin(value))):
                tidied[name] = value
        elif name == "private" and not isinstance(value, bool):
            # Another program may say it in its own way.
            tidied[name] = bool(value) and str(value).strip().lower() not in ("false", "no", "0")
        elif name == "steps":
            tidied[name] = [_tidy_step(step, place) for place, step in enumerate(_as_list(value), 1)]
        elif name == "when" and isinstance(value, dict | bool):
            continue
        elif name in _LATER_FIELDS and not _fits(kind, name, value):
            if strict:
                tidied[name] = value
        elif name == "transitions":
            tidied[name] = _tidy_transitions(value)
        elif name in _WORD_LISTS and isinstance(value, str):
            tidied[name] = [word.strip() for word in value.split(",") if word.strip()]
        elif isinstance(default, tuple):
            tidied[name] = [_as_text(item) for item in _as_list(value)]
        elif isinstance(default, str):
            tidied[name] = _as_text(value)
        else:
            tidied[name] = value.strip() if isinstance(value, str) else value
    return tidied


def _fits(kind: Kind, name: str, value: Any) -> bool:
    try:
        msgspec.convert({kind.id_field: "", name: value}, kind.type, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def _is_origin(value: Data) -> bool:
    try:
        msgspec.convert(value, Origin, strict=False)
    except msgspec.ValidationError:
        return False
    return True


def _tidy_step(step: Any, place: int) -> Any:
    if isinstance(step, str):
        return {"order": place, "action": step}
    if not isinstance(step, dict):
        return step
    tidied = {name: value for name, value in with_usual_keys(step, place).items() if value is not None}
    tidied |= {name: _as_text(tidied[name]) for name in ("action", "rationale", "name") if name in tidied}
    mistakes = [_as_text(item) for item in _as_list(tidied.get("common_mistakes") or None)]
    return tidied | {"common_mistakes": mistakes, "transitions": _tidy_transitions(tidied.get("transitions"))}


def _tidy_trigger(trigger: Any) -> Any:
    if not isinstance(trigger, dict):
        return trigger
    given = {name: value for name, value in trigger.items() if value is not None}
    return given | {name: _as_list(given[name]) for name in ("paths", "fires", "quiet") if name in given}


def _tidy_transitions(moves: Any) -> list[Any]:
    return [
        {name: _as_text(value) if name != "exact" else value for name, value in move.items() if value is not None}
        if isinstance(move, dict)
        else move
        for move in _as_list(moves or None)
    ]


def _as_list(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if item is not None]


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value
