"""What comes with a clone: a host's file, the list of what was written, and an override."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from fuzz.samples import RECORDS, must_accept
from fuzz.targets import Target
from mindpack import Mind
from tests.support import snapshot, write_files, write_mind

_WORDS = (
    *'\n\r\t#-`@[]="',
    "<!-- mindpack:begin team -->\n",
    "<!-- mindpack:end team -->\n",
    "=======\n",
    "../",
    "sum=",
)
_OVERRIDE = ".agents/mindpack/overrides/a/b/one.toml"


@cache
def _project() -> tuple[Path, dict[str, bytes]]:
    top = Path(tempfile.mkdtemp(prefix="mindpack-fuzz-"))
    Mind(write_mind(top / "author", **RECORDS), home=top / "home").export("a/b", "1", top / "b.mindpack")
    mind = Mind(top / "project/.mind", home=top / "home")
    mind.install(top / "b.mindpack", targets="agents-md,claude")
    mind.edit(mind.records("rules")[0].id, statement="Ours.")
    mind.add("rule", id="G9", title="Keep money in cents")
    next((top / "project").glob(".agents/mindpack/overrides/a/b/*")).rename(top / "project" / _OVERRIDE)
    return top, snapshot(top / "project")


def _target(name: str) -> Target:
    def check(data: bytes) -> None:
        """Whatever a sync accepts, it leaves with nothing more to do."""
        top, files = _project()
        shutil.rmtree(top / "project")
        mind = Mind(write_files(top / "project", files | {name: data}) / ".mind", home=top / "home")
        mind.sync(adopt=True)
        with must_accept():
            assert not mind.sync(check=True).drift

    return Target(check, lambda: [_project()[1][name]], _WORDS)


HOSTFILE, WRITTEN, OVERRIDE = map(_target, ("AGENTS.md", ".agents/mindpack/.written", _OVERRIDE))
