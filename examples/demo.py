"""Moves what one agent learned into another, as a file, through a registry and by git. Run it with `make demo`.

Everything happens in a temporary folder. Each machine in the story has its own MINDPACK_HOME.
"""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import httpx

PATH = os.pathsep.join((sysconfig.get_path("scripts"), os.environ["PATH"]))
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("MINDPACK_")}


class Machine:
    def __init__(self, root: Path, name: str) -> None:
        self.name, self.folder = name, root / name
        self.folder.mkdir()
        self.environment = ENVIRONMENT | {"MINDPACK_HOME": str(root / f"{name}-home")}

    def run(self, command: str, *, expect: int = 0, stdin: str = "", quiet: bool = False) -> str:
        program, *arguments = shlex.split(command)
        done = subprocess.run(
            [shutil.which(program, path=PATH) or program, *arguments],
            cwd=self.folder,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
        )
        if not quiet or done.returncode != expect:
            print(f"\n{self.name}$ {command}\n{done.stdout}{done.stderr}", end="", flush=True)
        if done.returncode != expect:
            sys.exit(f"That exited with {done.returncode}, not {expect}.")
        return done.stdout.strip()


def heading(text: str) -> None:
    print(f"\n\n=== {text}", flush=True)


def share_a_file(veteran: Machine, newcomer: Machine) -> None:
    heading("One agent has learned a lot. Pack and sign it.")
    shutil.copytree(Path(__file__).parent / "mind", veteran.folder / ".mind")
    veteran.run("mindpack status")
    veteran.run("mindpack export acme/backend 1.0 -o ../backend.mindpack")
    (veteran.folder.parent / "acme.pub").write_text(veteran.run("mindpack key show", quiet=True))

    heading("Another has one rule. It refuses the pack until the signer is trusted.")
    newcomer.run("mindpack init")
    newcomer.run("mindpack add rule 'Retries' --statement 'Retry a failed request at most 5 times, with jitter.'")
    newcomer.run("mindpack verify ../backend.mindpack", expect=3)
    newcomer.run("mindpack trust add acme ../acme.pub")
    newcomer.run("mindpack import ../backend.mindpack")

    heading("The rule that contradicts its own was held. The rest is ready to use.")
    newcomer.run("mindpack conflicts")
    newcomer.run("mindpack recall 'add an index to the orders table' --limit 1")


def share_through_a_registry(veteran: Machine, teammate: Machine, clone: Machine) -> None:
    heading("Publish it to a private registry, and install it by name.")
    veteran.run("mindpack-registry init", quiet=True)
    root, token = (veteran.run(f"mindpack-registry {what}", quiet=True) for what in ("fingerprint", "token acme"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, serve = f"http://127.0.0.1:{port}", [sys.executable, "-m", "mindpack_registry", "serve", "--port", str(port)]
    with subprocess.Popen(serve, cwd=veteran.folder, env=veteran.environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(f"{url}/healthz")
            for machine in (veteran, teammate, clone):
                machine.run(f"mindpack registry add team {url} --root {root}", quiet=machine is not veteran)
                machine.run("mindpack login team", stdin=token, quiet=machine is not veteran)
            veteran.run("mindpack publish ../backend.mindpack --registry team")
            teammate.run("mindpack install acme/backend --target agents-md")
            share_by_git(teammate, clone)
        finally:
            server.terminate()


def share_by_git(teammate: Machine, clone: Machine) -> None:
    heading("The teammate's agent was corrected, and has drafted a warning. Approve it, and commit.")
    draft = "--how-to-avoid 'Use pnpm.' --severity 4 --on-command '^npm install' --draft"
    teammate.run(f"mindpack add warning 'npm breaks our lockfile' {draft}")
    [waiting] = json.loads(teammate.run("mindpack approve --json", quiet=True))["drafts"]
    teammate.run(f"mindpack approve {waiting['warning_id']}")
    teammate.run("mindpack connect --host claude")
    author = "-c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false"
    for command in ("init -q", "add -A", f"{author} commit -qm 'Share a lesson'"):
        teammate.run(f"git {command}", quiet=True)

    heading("A clone gets the same files, and its agent is stopped before the same mistake.")
    clone.run("git clone -q ../teammate .")
    clone.run("mindpack install --frozen")
    clone.run("mindpack sync --check")
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm install left-pad"}}
    answer = json.loads(clone.run("mindpack-hook", stdin=json.dumps(event), quiet=True))
    print("\nclone$ mindpack-hook  # as the host runs it, before `npm install left-pad`")
    print(answer["hookSpecificOutput"]["permissionDecisionReason"])


def wait_for(url: str) -> None:
    for _ in range(300):
        try:
            httpx.get(url, trust_env=False).raise_for_status()
            return
        except httpx.HTTPError:
            time.sleep(0.1)
    sys.exit("The registry did not start.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="mindpack-demo-") as folder:
        names = "veteran", "newcomer", "teammate", "clone"
        veteran, newcomer, teammate, clone = (Machine(Path(folder), name) for name in names)
        share_a_file(veteran, newcomer)
        share_through_a_registry(veteran, teammate, clone)
