"""verify and inspect."""

import click

from mindpack.cli.views import say_field, say_fields, say_files, say_findings, say_runnable
from mindpack.packing import verify as verifying
from mindpack.records.kinds import KINDS
from mindpack.terminal.command import command
from mindpack.terminal.output import say, show, table
from mindpack.text.display import brief, counts

_LOCKED = "This is a licensed pack. Reading its records takes a licence: see `mindpack license request`."


@command(example="mindpack verify backend.mindpack", mind=False)
@click.argument("file", type=click.Path())
def verify(file: str) -> None:
    """Check that a pack is whole, well-formed and signed by a trusted key."""

    def describe(found: verifying.Verified) -> None:
        say(("Verified ", "good"), f"{found.name} {found.version}: {counts(found.counts)}")
        say(f"  origin  {found.manifest.label}\n  signer  {found.signer}")
        if found.locked:
            say(_LOCKED)

    show(verifying.verify(file), describe)


@command(example="mindpack inspect backend.mindpack --full", mind=False)
@click.argument("file", type=click.Path())
@click.option("--full", is_flag=True, help="Show every field of every record, as --json does.")
def inspect(file: str, full: bool) -> None:
    """Show what a pack holds, even before you trust its signer."""

    def describe(found: verifying.Inspected) -> None:
        manifest = found.manifest
        say((f"{found.name} {found.version}", "bold"), f": {counts(found.counts)}")
        say_field("signer", found.signer, (" (trusted)", "good") if found.trusted else (" (NOT trusted)", "bad"))
        say_fields({"origin": manifest.label, "time": manifest.time, "description": manifest.description})
        say_fields({"license": manifest.license, "credits": "\n".join(manifest.credits)})
        overridden = (f"{one.pack}:{one.id}" for one in manifest.about.overriding)
        say_fields(
            {
                "requires": "\n".join(manifest.requires),
                "overrides": "\n".join(manifest.overrides if full else overridden),
            }
        )
        say_fields({"source": manifest.source, "readme": manifest.readme if full else ""})
        records = [(kind, data) for kind in KINDS for data in found.records.get(kind.plural, ())]
        say(_LOCKED if found.locked else "")
        if not full:
            table((data[kind.id_field], kind.name, brief(data[kind.headline_field])) for kind, data in records)
        if full:
            for kind, data in records:
                say((data[kind.id_field], "id"), f"  {kind.name}")
                say_fields({name: value for name, value in data.items() if name != kind.id_field})
                say_files(data.get("files", ()))
        say_runnable(found.runnable)
        say_findings(found.findings)

    show(verifying.inspect(file), describe)
