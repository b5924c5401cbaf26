"""Reading TOML, and writing its values."""

import tomllib
from typing import Any

import msgspec

from mindpack.errors import InputError
from mindpack.files import PathLike, decode_text


def parse_toml(data: bytes, name: PathLike, hint: str = "Correct it there.") -> dict[str, Any]:
    try:
        return tomllib.loads(decode_text(data, name))
    except (ValueError, RecursionError) as error:
        why = "it holds an unsettled merge conflict" if b"<<<<<<< " in data else error
        raise InputError(f"{name} is not valid TOML: {why}.", hint) from None


def toml_table(path: str, data: dict[str, Any]) -> str:
    """One table of the array `path`, and those inside it. Laid out here because tomlkit is far slower."""
    lines = [f"[[{path}]]\n"] if path else []
    inner = []
    for key, value in data.items():
        if key in ("steps", "transitions", "triggers"):
            inner += [f"\n{toml_table(f'{path}.{key}'.lstrip('.'), item)}" for item in value]
        elif key in ("match", "unless") and "\\" in value and "'" not in value and value.isprintable():
            lines.append(f"{key} = '{value}'\n")
        elif value not in ("", (), [], {}) or key in ("action", "to"):
            lines.append(f"{key} = {toml_value(value)}\n")
    return "".join(lines + inner)


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = list(map(toml_value, value))
        short = sum(map(len, items)) < 80
        return f"[{', '.join(items)}]" if short else "[\n" + "".join(f"  {item},\n" for item in items) + "]"
    if isinstance(value, str) and "\n" in value.strip() and len(value) > 60:
        return '"""\n' + "\n".join(toml_value(line)[1:-1] for line in value.split("\n")) + '"""'
    # A JSON string, number or boolean is a TOML one too, except that TOML wants DEL escaped.
    return msgspec.json.encode(value).decode().replace("\x7f", "\\u007f")
