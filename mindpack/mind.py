"""The whole of a mind's Python API."""

from mindpack.editing.records import Records
from mindpack.history.prune import Pruning
from mindpack.hosts.ingest import Ingesting
from mindpack.hosts.sync import Syncing
from mindpack.install.install import Remote
from mindpack.learning.drafts import Learning
from mindpack.library.query import Library
from mindpack.licensing.contribute import Contributing
from mindpack.merge.conflicts import Settling
from mindpack.merge.imports import Importing
from mindpack.packing.export import Exporting
from mindpack.procedures.replay import Procedures
from mindpack.source.build import Comparing
from mindpack.status import Summary


class Mind(
    Records,
    Summary,
    Exporting,
    Importing,
    Settling,
    Pruning,
    Comparing,
    Remote,
    Learning,
    Library,
    Ingesting,
    Syncing,
    Procedures,
    Contributing,
):
    """A folder that holds `memory/`.

    With no `path`, it is MINDPACK_MIND or the nearest .mind/ upward. `home` holds keys and trust, and defaults to
    MINDPACK_HOME or the platform's folder. `clock` returns the time as an aware datetime.
    """
