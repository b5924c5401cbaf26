"""The mind that a server works on."""

from mindpack.editing.records import Records
from mindpack.files import PathLike
from mindpack.learning.commit import random_id
from mindpack.learning.drafts import Learning
from mindpack.library.query import Library
from mindpack.mcp.bounds import Bounds
from mindpack.merge.imports import Importing
from mindpack.packing.export import Exporting
from mindpack.procedures.replay import Procedures
from mindpack.status import Summary


class AgentMind(Records, Summary, Exporting, Importing, Learning, Library, Procedures):
    """The families of methods that the tools call."""

    actor = "agent"


class Session:
    """One run of the server. Its mind stays open, so that the search index does."""

    def __init__(self, path: PathLike, bounds: Bounds) -> None:
        self.bounds = bounds
        self._id = f"s-{random_id()}"
        self.mind = self.open(path)

    def open(self, path: PathLike) -> AgentMind:
        mind = AgentMind(path, home=self.bounds.home)
        mind.session_id = self._id
        return mind
