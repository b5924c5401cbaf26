"""The whole of a mind's Python API."""

from mindpack.api.contributing import Contributing
from mindpack.api.exporting import Exporting
from mindpack.api.importing import Importing
from mindpack.api.ingesting import Ingesting
from mindpack.api.learning import Learning
from mindpack.api.library import Library
from mindpack.api.procedures import Procedures
from mindpack.api.pruning import Pruning
from mindpack.api.records import Records
from mindpack.api.remote import Remote
from mindpack.api.settling import Settling
from mindpack.api.sources import Comparing
from mindpack.api.status import Summary
from mindpack.api.syncing import Syncing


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
