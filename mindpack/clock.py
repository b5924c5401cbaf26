"""Time as mindpack writes it: UTC, to the second."""

import os
from collections.abc import Callable
from datetime import UTC, datetime

from mindpack.errors import UsageError

Clock = Callable[[], datetime]
DAY = 86_400


def system_clock() -> datetime:
    return datetime.now(UTC)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def build_time(clock: Clock) -> datetime:
    """The time that a new pack carries: SOURCE_DATE_EPOCH if it is set, so that builds can be reproduced."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else clock()
    except (ValueError, OverflowError, OSError):
        raise UsageError(f"SOURCE_DATE_EPOCH is {epoch!r}.", "Set it to whole seconds since 1970.") from None
