"""Makes a real worker misbehave. Python imports this at start-up when its folder is on the path.

The file that SABOTAGE names holds JSON, and is read again for each block:
`delay` seconds a row; `hold` to wait until it is lifted; `compile` to wait as the compiler does;
`until_stopped` to work until `should_stop` says so, and then give a poorer answer;
`hang_on` or `crash_on` a row; `nan`; `broken` to fail the known-answer check too.
The rows of each block that starts are appended to the same path with `.rows` added, and the
process that runs it is named in `.slot`.

A coordinator that imports this streams every search, so that each chromosome is a row.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path


def sabotage(control):
    from bnfarm.clock import work_clock
    from bnfarm.executors import local
    from bnfarm.jobs.loop import InlineExecutor
    from bnfarm.stopping import should_stop

    perform, run_inline = local.perform, InlineExecutor.run

    def orders():
        return json.loads(control.read_text())

    def wait_while(order):
        while orders().get(order):
            time.sleep(0.05)

    def sabotaged_perform(operations, block):
        rows = block.rows.tolist()
        Path(f"{control}.slot").write_text(str(os.getpid()))
        with Path(f"{control}.rows").open("a") as log:
            log.write(json.dumps(rows) + "\n")
        wait_while("hold")
        if orders().get("compile"):
            work_clock.pause()
            wait_while("compile")
            work_clock.resume()
        if orders().get("crash_on") in rows:
            os.kill(os.getpid(), signal.SIGKILL)
        if orders().get("hang_on") in rows:
            os.kill(os.getpid(), signal.SIGSTOP)
        time.sleep(delay := orders().get("delay", 0) * len(rows))
        answer, seconds = perform(operations, block)
        while orders().get("until_stopped") and block.operation == "evaluate":
            time.sleep(0.01)
            if should_stop():
                return answer._replace(values=answer.values - 1000), seconds
        if orders().get("nan"):
            answer = answer._replace(values=answer.values * float("nan"))
        return answer, seconds + delay

    def sabotaged_inline(self, batch, go_on):
        if orders().get("broken"):
            raise OSError("a library is missing")
        return run_inline(self, batch, go_on)

    local.perform, InlineExecutor.run = sabotaged_perform, sabotaged_inline


def always_stream():
    from bnfarm.jobs.loop import Conditions
    from bnfarm_server.run import Run

    Run.conditions = lambda self, operation: Conditions()


if "bnfarm_worker.compute" in sys.orig_argv and "SABOTAGE" in os.environ:
    sabotage(Path(os.environ["SABOTAGE"]))
elif "serve" in sys.orig_argv:
    always_stream()
