"""A text as a formatter of Markdown or code leaves it: its letters, digits and operators, without its layout."""

import re

_LINE_START = re.compile(r"\n[ \t>]*(?:\d+[.)] |\+ |~~~|=+[ \t\r]*$)?", re.MULTILINE)
#: A formatter writes .5 and 0.50 as 0.5, and 1.0 as 1.
_BARE_POINT, _IDLE_ZEROS = re.compile(r"\.(?<![\w.]\.)(?=\d)"), re.compile(r"\.(?:0|(\d)0{1,3})\b(?!\.)")
_LAYOUT = b" \t\n\r\f\v*_|\\\"'`;,():#.{}[]-"


def letters(text: str) -> str:
    text = _IDLE_ZEROS.sub(r".\1", _BARE_POINT.sub("0.", _LINE_START.sub(" ", f"\n{text}")))
    return text.replace("/>", ">").replace("\ufeff", "").casefold().encode().translate(None, _LAYOUT).decode()
