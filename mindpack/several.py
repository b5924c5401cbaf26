"""An argument that takes one value or many."""

import os
from collections.abc import Iterable
from typing import TypeAlias, TypeVar, overload

from mindpack.files import PathLike

T = TypeVar("T")
Several: TypeAlias = T | Iterable[T]


@overload
def several(given: Several[str] | None) -> tuple[str, ...]: ...
@overload
def several(given: Several[PathLike] | None) -> tuple[PathLike, ...]: ...
def several(given: Several[PathLike] | None) -> tuple[PathLike, ...]:
    """A text or a path is one value, and None is none."""
    if given is None:
        return ()
    return (given,) if isinstance(given, str | os.PathLike) else tuple(given)


def listed_words(given: Several[str] | None) -> tuple[str, ...]:
    """The distinct words of one text or several, where commas or spaces part them."""
    return tuple(dict.fromkeys(",".join(several(given)).replace(",", " ").split()))
