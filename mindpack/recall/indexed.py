"""What every family of methods that searches a mind starts from."""

from functools import cached_property
from typing import TYPE_CHECKING

from mindpack.context import MindBase

if TYPE_CHECKING:
    from mindpack.recall.cache import MindIndex


class Indexed(MindBase):
    @cached_property
    def _index(self) -> "MindIndex":
        """The mind's search index, kept open between calls."""
        from mindpack.recall.cache import MindIndex

        return MindIndex(self.folder, lambda: self._read(lambda transaction: None))
