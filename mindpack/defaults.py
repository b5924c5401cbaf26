"""The defaults that the commands, the MCP server and `Mind` share."""

RECALL_LIMIT = 5
RECALL_BYTES = 16_000
CAPSULE_BYTES = 8000
#: How many changes `prune` leaves undoable.
KEPT_CHANGES = 10


DEFAULT_STRATEGY = "keep-local"
