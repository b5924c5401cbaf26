"""One version of each pack, such that every range is met."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from resolvelib import AbstractProvider, BaseReporter, ResolutionImpossible, ResolutionTooDeep, Resolver

from mindpack.errors import ConflictError, LimitError, MindpackError
from mindpack.install.choosing import Choice, Chooser, Need

#: How many releases are tried at most.
_ROUNDS = 5000


class _Provider(AbstractProvider[Need, Choice, str]):
    def __init__(self, chooser: Chooser, wanted: Iterable[str]) -> None:
        self._chooser, self._wanted = chooser, set(wanted)

    def identify(self, requirement_or_candidate: Need | Choice) -> str:
        return requirement_or_candidate.name

    def get_preference(self, identifier: str, *_: Any, **__: Any) -> tuple[bool, str]:
        return identifier not in self._wanted, identifier

    def find_matches(
        self,
        identifier: str,
        requirements: Mapping[str, Iterator[Need]],
        incompatibilities: Mapping[str, Iterator[Choice]],
    ) -> Callable[[], Iterator[Choice]]:
        needs, failed = list(requirements[identifier]), [one.locked for one in incompatibilities[identifier]]
        return lambda: (one for one in self._chooser.choices(needs) if one.locked not in failed)

    def is_satisfied_by(self, requirement: Need, candidate: Choice) -> bool:
        return candidate.meets(requirement)

    def get_dependencies(self, candidate: Choice) -> list[Need]:
        return self._chooser.needs_of(candidate)


def resolve(chooser: Chooser, needs: Sequence[Need]) -> dict[str, Choice]:
    provider = _Provider(chooser, (need.name for need in needs))
    try:
        return dict(Resolver(provider, BaseReporter()).resolve(needs, max_rounds=_ROUNDS).mapping)
    except ResolutionImpossible as error:
        raise _explained([cause.requirement for cause in error.causes]) from None
    except ResolutionTooDeep:
        raise LimitError(
            f"No versions that fit together were found in {_ROUNDS:,} tries.", "Narrow the ranges in mindpack.toml."
        ) from None


def _explained(needs: list[Need]) -> MindpackError:
    lines = dict.fromkeys(
        f"{f'{need.by} requires' if need.by else 'mindpack.toml wants'} {need.name} '{need.version}'"
        + (f" from {need.source}" if need.source else "")
        for need in needs
    )
    names = " or ".join(sorted({need.name for need in needs}))
    return ConflictError(
        "\n  ".join([f"No version of {names} meets all of this:", *list(lines)[:20]]),
        "Widen a range in mindpack.toml, or ask the publishers to widen theirs.",
        requirements=list(lines),
    )
