"""Which locked packs require which, and what follows from that. No disk, no network."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from mindpack.errors import ConflictError
from mindpack.project.lockfile import Locked


def in_order(packs: Mapping[str, Locked]) -> list[str]:
    """Dependencies first, and otherwise by name."""
    sorter = TopologicalSorter({name: packs.keys() & locked.required for name, locked in sorted(packs.items())})
    try:
        sorter.prepare()
    except CycleError as error:
        circle = " requires ".join(f"{name} {packs[name].version}" for name in reversed(error.args[1]))
        raise ConflictError(
            f"The packs require each other in a circle: {circle}.",
            "Ask their publishers to break it, or want a version from before it closed.",
        ) from None
    order: list[str] = []
    while ready := sorted(sorter.get_ready()):
        order += ready
        sorter.done(*ready)
    return order


def required_by(name: str, packs: Mapping[str, Locked]) -> list[str]:
    return sorted(other for other, locked in packs.items() if locked.requires and name in locked.required)


def overriders(packs: Mapping[str, Locked]) -> dict[str, dict[str, str]]:
    """For each pack that others override, their names and digests, in the order in which they apply."""
    if not any(locked.overrides for locked in packs.values()):
        return {}
    found: dict[str, dict[str, str]] = {}
    for name in in_order(packs):
        for other in packs[name].overrides:
            found.setdefault(other, {})[name] = packs[name].sha256
    return found


def identities(packs: Mapping[str, Locked]) -> dict[str, str]:
    """The `Release.identity` of each pack in a mind that is in step with the lock."""
    others = overriders(packs)
    return {name: " ".join((locked.sha256, *others.get(name, {}).values())) for name, locked in packs.items()}
