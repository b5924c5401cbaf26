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


def toml_value(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = list(map(toml_value, value))
        short = sum(map(len, items)) < 80
        return f"[{', '.join(items)}]" if short else "[\n" + "".join(f"  {item},\n" for item in items) + "]"
    if isinstance(value, str) and "\n" in value:
        return '"""\n' + "\n".join(toml_value(line)[1:-1] for line in value.split("\n")) + '"""'
    # A JSON string, number or boolean is a TOML one too, except that TOML wants DEL escaped.
    return msgspec.json.encode(value).decode().replace("\x7f", "\\u007f")
