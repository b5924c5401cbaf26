"""A pack as the packs that require it have overridden it. A mind merges that as it would a release."""

from collections.abc import Iterable

from mindpack.merge.overrides import matched, overridden
from mindpack.pack.manifest import About
from mindpack.pack.opening import Pack
from mindpack.records.kinds import KINDS
from mindpack.text.display import brief, some


def amended(pack: Pack, overriders: Iterable[About]) -> tuple[Pack, list[str]]:
    """The pack with each one's overrides in turn, and notes that say what they did."""
    from mindpack.pack.local import seal_locally

    name, notes = pack.manifest.name, []
    if pack.manifest.licensed:
        return pack, [f"{name} is licensed, so the overrides of {about.name} do not apply." for about in overriders]
    knowledge = {kind: {record.id: record for record in pack.knowledge[kind]} for kind in KINDS}
    for about in overriders:
        overrides, done = [one for one in about.overriding if one.pack == name], []
        for kind, records in knowledge.items():
            theirs = [one for one in overrides if one.kind == kind.name]
            found = matched(theirs, records) if theirs else {}
            for record_id, override in found.items():
                if override.has_copy:
                    records[record_id], disputed = overridden(kind, records[record_id], override)
                    done.append(f"{record_id} (changed{f', though {name} has changed it too' if disputed else ''})")
                else:
                    del records[record_id]
                    done.append(f"{record_id} (left out)")
            lost = (brief(one.id, 80) for one in theirs if one not in found.values())
            notes += [f"{about.name} overrides {name}:{one}, which this version does not have." for one in lost]
        if done:
            notes.append(f"{about.name} overrides {name}: {some(done)}.")
    return seal_locally(pack.manifest.about, {kind: list(by_id.values()) for kind, by_id in knowledge.items()}), notes
