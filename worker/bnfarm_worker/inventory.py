"""Which plug-ins a worker has. A child finds out, so that the supervisor runs no user's code."""

import json
import subprocess
import sys
from collections.abc import Sequence

from bnfarm import plugins
from bnfarm.errors import InputError
from bnfarm.wire.daemon import module_command, pipe_to_parent


def plugin_names(sources: Sequence[str]) -> list[str]:
    """Of those in these files and modules, and in installed packages."""
    if not sources and not plugins.installed_modules():
        return []
    command = module_command(__name__, *sources)
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise InputError(f"loading the plug-ins ended Python with the status {done.returncode}")
    outcome: list[str] | str = json.loads(done.stdout)
    if isinstance(outcome, str):
        raise InputError(outcome)
    return outcome


def main() -> None:
    outcome: list[str] | str
    with pipe_to_parent() as pipe:
        try:
            plugins.load(sys.argv[1:])
            outcome = sorted(map(str, plugins.available()))
        except InputError as error:
            outcome = str(error)
        pipe.write(json.dumps(outcome).encode())


if __name__ == "__main__":
    main()
