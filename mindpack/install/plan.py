"""Choosing and verifying every release of an install or update, without the mind's lock."""

from collections.abc import Mapping

from msgspec import Struct, field

from mindpack.errors import TrustError
from mindpack.install.choosing import Choice, Chooser, Need
from mindpack.install.job import Job, Trace
from mindpack.install.sources.catalogue import Sources
from mindpack.install.sources.source import Revoked
from mindpack.merge.imports import Incoming
from mindpack.names import namespace_of
from mindpack.project.files import PackEntry
from mindpack.project.graph import in_order
from mindpack.project.lockfile import Locked, Pin, needed
from mindpack.project.revocations import KnownRevocation
from mindpack.project.settings import RemoteRegistry, Wanted
from mindpack.signing.keys import PublicKey


class Plan(Struct):
    #: What is to be written down of each pack that was looked at. An empty entry takes one out.
    entries: dict[str, PackEntry] = field(default_factory=dict)
    incoming: dict[str, Incoming] = field(default_factory=dict)
    #: By namespace.
    pins: dict[str, tuple[RemoteRegistry, Pin]] = field(default_factory=dict)
    #: The releases to take out of the mind, and every revocation that was seen.
    revoked: dict[Trace, Revoked] = field(default_factory=dict)
    seen: list[KnownRevocation] = field(default_factory=list)


def make_plan(job: Job, sources: Sources, wanted: Mapping[str, Wanted], *, everything: bool) -> Plan:
    project, chooser, plan = job.project, Chooser(job, sources, wanted, everything=everything), Plan()
    _ask_registries(job, sources, chooser, wanted, everything=everything)
    chosen = _resolve(chooser, [Need(name, one.version, one.source) for name, one in sorted(wanted.items())])
    in_order({name: choice.locked for name, choice in chosen.items() if choice.locked})
    for name, choice in sorted(chosen.items()):
        if choice.untouched:
            continue
        locked = choice.locked
        if locked:
            if name not in wanted and not job.was_locked(name, locked):
                _check_namespace(job, name, locked, chosen)
            locked = sources.at(locked.source).accept(name, locked)
            _note_scope(job, name, locked)
        else:
            job.notes.append(
                f"Nothing has replaced the revoked {name} {choice.revoked}. While it is wanted, `update` will look."
            )
        plan.entries[name] = PackEntry(wanted.get(name), locked, choice.revoked)
        if choice.incoming:
            plan.incoming[name] = choice.incoming
    installed = filter(job.was_installed, job.snapshot.releases) if project.exists else ()
    plan.entries |= dict.fromkeys({*project.lock.packs, *project.lock.revoked, *installed} - chosen.keys(), PackEntry())
    verdicts: dict[Trace, Revoked | None] = dict(chooser.revoked)
    if sources.uses_registry:
        registry = sources.registry
        plan.pins = {namespace: (registry.indexes.registry(namespace), pin) for namespace, pin in registry.pins.items()}
        plan.seen += registry.revocations_seen()
        verdicts |= {trace: registry.revocation_of(trace) for trace in {*job.snapshot.traces} - verdicts.keys()}
    revoked = {trace: verdict for trace, verdict in verdicts.items() if verdict}
    plan.seen += [KnownRevocation(one.name, one.version, one.signer, why.reason) for one, why in revoked.items()]
    plan.revoked = {trace: revoked[trace] for trace in job.snapshot.traces if trace in revoked}
    return plan


def _ask_registries(
    job: Job, sources: Sources, chooser: Chooser, wanted: Mapping[str, Wanted], *, everything: bool
) -> None:
    """One round for all that is known to be needed, and for the packs that have gone but left records."""
    packs = job.project.lock.packs
    staying = needed(wanted, packs)
    addresses = {name: packs[name].source for name in staying & packs.keys()}
    addresses |= {name: one.source for name, one in wanted.items()}
    names = [name for name, address in addresses.items() if not address and not chooser.is_left_alone(name)]
    gone = [
        name
        for name in sources.followed() - addresses.keys()
        if everything or name in job.renewed or job.was_installed(name)
    ]
    if names or gone:
        sources.registry.ask(names, gone)


def _resolve(chooser: Chooser, needs: list[Need]) -> dict[str, Choice]:
    best = {}
    for need in needs:
        if (choice := next(chooser.choices([need]), None)) is None:
            raise chooser.why_none(need)
        best[need.name] = choice
    if not any(choice.locked and choice.locked.requires for choice in best.values()):
        return best
    from mindpack.install.resolving import resolve

    return resolve(chooser, needs)


def _check_namespace(job: Job, name: str, locked: Locked, chosen: Mapping[str, Choice]) -> None:
    """A dependency brings no new key into a namespace that has one, unless the user trusts that key."""
    namespace = namespace_of(name)
    if locked.signer and job.trust.trusts(namespace, PublicKey.parse(locked.signer)):
        return
    if not locked.source and namespace in job.project.lock.namespaces:
        return
    others = [
        *job.project.lock.packs.items(),
        *((other, one.locked) for other, one in chosen.items() if one.locked and other != name),
    ]
    keys = {one.signer for other, one in others if namespace_of(other) == namespace and one.source and not one.vouch}
    keys |= {key.line for key in job.trust.keys_for(namespace)} if not locked.signer else set()
    if keys - {""} and locked.signer not in keys:
        raise TrustError(
            f"The dependency {name} {locked.version} is not signed by the key that '{namespace}' has here.",
            f"If you mean to use it, trust its key, or install {name} yourself.",
        )


def _note_scope(job: Job, name: str, locked: Locked) -> None:
    release, before = job.snapshot.releases.get(name), job.project.lock.packs.get(name)
    extra = [kind for kind in release.scope if kind not in locked.scope] if release and locked.scope else []
    if extra and (before is None or before.scope != locked.scope):
        job.notes.append(
            f"The mind keeps the {' and '.join(extra)} that it has from {name}. "
            "To be rid of them, remove the pack and install it again."
        )
