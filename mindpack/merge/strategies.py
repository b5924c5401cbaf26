"""What each conflict strategy does, and what becomes of a record in each state when its pack comes again."""

from typing import Literal

from msgspec import Struct

from mindpack.errors import UsageError
from mindpack.state.ledger import State


class Strategy(Struct, frozen=True):
    name: str
    #: For a record that contradicts others: wait for a person, archive them, let it in beside them, or join the one.
    on_rival: Literal["hold", "replace", "admit", "merge"]
    #: For a field that both sides changed: wait, take the pack's and archive mine, take it and keep a copy, or join.
    on_dispute: Literal["hold", "replace", "copy", "merge"]
    #: Whether anything that would be held refuses the whole import.
    refuses: bool = False

    @property
    def spares_local(self) -> bool:
        """Whether it leaves every local record as it is."""
        return self.on_rival == self.on_dispute == "hold"


KEEP_LOCAL = Strategy("keep-local", "hold", "hold")
STRATEGIES = {
    strategy.name: strategy
    for strategy in (
        KEEP_LOCAL,
        Strategy("take-pack", "replace", "replace"),
        Strategy("keep-both", "admit", "copy"),
        Strategy("merge", "merge", "merge"),
        Strategy("fail", "hold", "hold", refuses=True),
    )
}


def strategy_named(name: str) -> Strategy:
    try:
        return STRATEGIES[name.strip().lower().replace("_", "-")]
    except KeyError:
        raise UsageError(f"{name!r} is not a conflict strategy.", f"Use one of: {', '.join(STRATEGIES)}.") from None


#: "place" it by the strategy, as if it were new. Count it as "known" through its twin. Count it as "forgotten".
Fate = Literal["place", "known", "forgotten"]

#: The fate of a record with no copy in the mind, by its state: if the pack left it unchanged, and if it changed it.
#: A live record has no copy only if someone took it out of the file. A declined one gets here only once it, or what it
#: was declined for, has changed.
WITHOUT_A_COPY: dict[State, tuple[Fate, Fate]] = {
    "live": ("forgotten", "forgotten"),
    "forgotten": ("forgotten", "forgotten"),
    "same": ("known", "place"),
    "merged": ("known", "place"),
    "held": ("place", "place"),
    "declined": ("place", "place"),
}
