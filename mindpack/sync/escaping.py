"""Markdown as its author wrote it, but for what a host would act on: includes, our markers, and what is left open."""

import json
import re

from mindpack.source.markdown import parser
from mindpack.text.line_ends import with_lf

_SPAN = r"(?<!`)(?P<ticks>`+)(?!`)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"
_MENTION = r"(?<![^\W_])(?<![^\\]/)@(?=[\w./~\\])"
_INLINE = re.compile(rf"\\.|{_SPAN}|(?P<mention>{_MENTION})")
_HAS_MENTION = re.compile(_MENTION)
_MARKER = re.compile(r"(<!-- mindpack)(:(?:begin|end))")
#: The two ways in which a skill runs a command as it loads.
_COMMAND = re.compile(r"(?<!\S)!(?=`)|(?<=```)!")
_NOT_IN_QUOTES = re.compile(r"[`\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|(?<=--)-")


def escaped(text: str) -> str:
    """Claude Code and Gemini CLI replace `@path` with that file, unless it is in code between backticks."""
    text = _MARKER.sub(r"\1\\\2", with_lf(text))
    lines = text.split("\n")
    mentioning = [at for at, line in enumerate(lines) if "@" in line and _HAS_MENTION.search(line)]
    # Parsing is slow, and only tells what is code and what is left open.
    has_code = "```" in text or "~~~" in text or any("`" in lines[at] for at in mentioning)
    tokens = parser().parse(f"{text}\n\nend") if has_code or "<!--" in text else []
    fences = [token.map for token in tokens if token.map and token.type == "fence" and "`" in token.markup]
    in_code = {at for start, end in fences for at in range(start, end)}
    # A table's bar, a tag or a line's end can cut a span open, so after any of those only the backslash is safe.
    unsure = {
        at
        for token in tokens
        if token.map
        and mentioning
        and (token.type == "html_block" or (token.type == "inline" and _is_cut(token.content)))
        for at in range(*token.map)
    }
    for at in mentioning:
        if at not in in_code:
            lines[at] = _without_mentions(lines[at], trust_spans=at not in unsure)
    if tokens and tokens[-1].type == "fence":
        lines.append(tokens[-1].markup)
    elif tokens and tokens[-1].content.lstrip().startswith("<!--"):
        lines.append("-->")
    return "\n".join(lines)


def _is_cut(text: str) -> bool:
    """Whether a backtick is left over, or is in a tag or an address, where it opens no span."""
    if "`" not in text:
        return False
    rest = _INLINE.sub(lambda found: "\0" if found["ticks"] else "", text)
    return "`" in rest or bool(re.search(r"(?:<[^<>\s][^<>]{0,500}|(?:://|www\.|\]\()[^\s)]{0,500})\0", rest))


def _without_mentions(line: str, *, trust_spans: bool) -> str:
    if not trust_spans:
        return re.sub(rf"\\.|({_MENTION})", lambda found: "\\@" if found[1] else found[0], line)
    return _INLINE.sub(lambda found: "\\@" if found["mention"] else found[0], line)


def unescaped(text: str) -> str:
    return text.replace("\\@", "@")


def without_commands(text: str) -> str:
    """For the body of a skill that is made from records."""
    return _COMMAND.sub(r"\\!", text)


def inline(text: str) -> str:
    return " ".join(text.split())


def item(marker: str, text: str) -> str:
    """The text as one item of a list."""
    return f"{marker} " + re.sub(r"\n(?=[^\n])", "\n" + " " * (len(marker) + 1), with_lf(text.strip()))


def code(text: str) -> str:
    return f"`{inline(text).replace('`', '')}`"


def quoted(text: str) -> str:
    """A JSON and YAML string that can't end a code span or front matter."""
    return _NOT_IN_QUOTES.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
