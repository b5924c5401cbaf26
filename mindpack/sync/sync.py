"""`mindpack sync`. A check of files that have not changed since the last one loads nothing more."""

from msgspec import Struct

from mindpack.context import Context
from mindpack.several import Several
from mindpack.store import unchanged
from mindpack.sync.results import FileChange, Fitted, Synced


class _Checked(Struct, array_like=True):
    targets: list[Fitted]
    files: list[FileChange]
    left_out: dict[str, int]
    notes: list[str]


class Request(Struct, frozen=True):
    targets: Several[str]
    drop: Several[str]
    check: bool
    adopt: bool
    force: bool
    redact: bool
    allow: Several[str]


def sync(context: Context, request: Request) -> Synced:
    is_plain_check = request == Request((), (), True, False, False, False, ())
    if is_plain_check and (last := unchanged.recalled(context.folder, "check", _Checked)):
        return Synced(last.targets, [], last.files, [], [], last.left_out, last.notes)
    from mindpack.sync.sharing import share_and_write

    return share_and_write(context, request, remember=is_plain_check)
