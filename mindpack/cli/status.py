"""status."""

from mindpack.agents.health import hooks_lines
from mindpack.cli.views import MOST, say_more
from mindpack.mind import Mind
from mindpack.status import Status
from mindpack.terminal.command import command, mind_path
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, count, counts


@command(example="mindpack status")
def status() -> None:
    """Show what the mind holds, its packs, and what is held or edited."""
    show(Mind(mind_path()).status(), _describe)


def _describe(found: Status) -> None:
    say((found.path, "bold"))
    inherited = sum(found.inherited.values())
    say(f"{counts(found.counts).capitalize()}{f' ({inherited:,} inherited)' if inherited else ''}")
    say(f"{count(found.episodes, 'episode')} (never exported)")
    if found.drafts:
        say((f"{count(found.drafts, 'draft')} to read and approve", "warn"))
    if found.packs:
        say(("\nPacks", "bold"))
        rows = ((one.name, one.version, found.why[one.name], f"from {one.label}", one.signer) for one in found.packs)
        table(rows, indent="  ")
    sections = {
        "Held (see `mindpack conflicts`)": found.held,
        "Edited here": found.edited,
        "Up for review (still in use: `mindpack edit ID --confidence N`, or `mindpack forget ID`)": found.up_for_review,
    }
    for title, items in sections.items():
        if items:
            say((f"\n{title}: {len(items):,}", "bold"))
            table(((item.id, item.reason, brief(item.title, 60)) for item in items[:MOST]), indent="  ")
            say_more(len(items))
    if lines := hooks_lines(found.hooks):
        say("")
        for line in lines:
            say(line)
    for note in found.hidden:
        say(("\nNote: ", "warn"), note)
