"""A registry's first root, by which it is known, and what to say when it breaks its word."""

from typing import TYPE_CHECKING

from mindpack import limits
from mindpack.errors import NotFoundError, TrustError
from mindpack.project.settings import RemoteRegistry
from mindpack.remote import protocol

if TYPE_CHECKING:
    from mindpack.remote.connection import Connection

TAMPERED_HINT = "The server is broken or was tampered with. Tell its operator."
RESET_HINT = "Tell its operator. If they confirm that it was restored from a backup, run: mindpack registry reset {}"
_ROOT_BYTES = 512 * limits.KIB


def first_root(registry: RemoteRegistry, connection: "Connection") -> bytes:
    """The registry's first root, which must have the fingerprint that it is known by."""
    try:
        data = connection.get(protocol.FIRST_ROOT_PATH, _ROOT_BYTES)
    except NotFoundError:
        raise NotFoundError(f"There is no mindpack registry at {registry.url}.", "Check the URL.") from None
    if protocol.root_fingerprint(data) != registry.root:
        raise TrustError(
            f"The root of {registry.url} does not have the fingerprint {registry.root}.",
            "Check the URL, and ask its operator for the output of `mindpack-registry fingerprint`.",
        )
    return data
