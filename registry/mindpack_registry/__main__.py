"""The `mindpack-registry` command."""

import sys
from importlib.util import find_spec

from mindpack.errors import missing_extra
from mindpack.terminal.output import say

_NEEDED = ("alembic", "flask", "granian", "prometheus_client", "sqlalchemy")


def run() -> None:
    if not all(map(find_spec, _NEEDED)):
        error = missing_extra("registry")
        say(("error: ", "bad"), error.message, err=True)
        say(("hint: ", "warn"), error.hint, err=True)
        sys.exit(error.exit_code)
    from mindpack_registry.cli.main import main

    main(prog_name="mindpack-registry")


if __name__ == "__main__":
    run()
