"""The mind that a server works on."""

from mindpack.context import random_id
from mindpack.files import PathLike
from mindpack.mcp.bounds import Bounds
from mindpack.mind import Mind


class Session:
    """One run of the server. Its mind stays open, so that the search index does."""

    def __init__(self, path: PathLike, bounds: Bounds) -> None:
        self.bounds = bounds
        self._id = f"s-{random_id()}"
        self.mind = self.open(path)

    def opened(self) -> Mind:
        """The mind, which is made if it is not there. The lean server has no tool for that."""
        if not self.mind.folder.exists():
            self.mind.init()
        return self.mind

    def open(self, path: PathLike) -> Mind:
        return Mind(path, home=self.bounds.home, actor="agent", session_id=self._id)
