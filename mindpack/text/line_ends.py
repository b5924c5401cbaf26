"""Reading a text whatever its line ends, and writing it back with those that its file has."""

import codecs


def with_lf(text: str) -> str:
    """For text that is only read. A lone CR ends a line too, as it does in Markdown."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def plain_text(text: str) -> str:
    """For text that is written back. It loses only what `saved_like` restores."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def line_end(data: bytes) -> bytes:
    """That of most of its lines."""
    return b"\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else b"\n"


def like(content: bytes, other: bytes) -> bytes:
    """With the line ends of `other`."""
    return content.replace(b"\r\n", b"\n").replace(b"\n", line_end(other))


def saved_like(content: bytes, other: bytes) -> bytes:
    """With the line ends of `other`, and its BOM if it has one."""
    bom = codecs.BOM_UTF8 if other.startswith(codecs.BOM_UTF8) else b""
    return bom + like(content.removeprefix(bom), other)
