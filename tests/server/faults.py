"""Workers that misbehave on demand, and a job to suffer them."""

import json
import time
from functools import cache
from pathlib import Path

from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import SPECS, Job
from tests.farm_support import fixed_part, in_process, wait_until
from tests.support import random_network

# As short as a busy machine allows.
WORKER_TIMEOUT = 2
STREAMING = {"PYTHONPATH": str(Path(__file__).parent / "saboteur")}
"""The environment of a cluster whose saboteurs are to meet each chromosome."""


@cache
def search_job(seed=0, evaluations=600, **options):
    spec = SPECS["explain"](
        search="ga", k=5, population=30, evaluations=evaluations, seed=seed, **options
    )
    return Job(spec, Inputs((random_network(1, variables=24),)))


@cache
def expected(job_seed=0):
    return fixed_part(in_process(search_job(job_seed)))


class Saboteur:
    """A real worker, whose tasks obey the orders in saboteur/sitecustomize.py."""

    def __init__(self, cluster, name, *flags, address=None, **orders):
        self._control = cluster.folder / f"{name}.json"
        self._log = Path(f"{self._control}.rows")
        self.order(**orders)
        env = STREAMING | {"SABOTAGE": str(self._control)}
        self.process = cluster.worker(*flags, address=address, env=env)

    def order(self, **orders):
        """Replace its orders, and forget the rows that it has run."""
        self._log.write_text("")
        partial = self._control.with_suffix(".partial")
        partial.write_text(json.dumps(orders))
        partial.replace(self._control)

    def rows(self):
        whole_lines = self._log.read_text().split("\n")[:-1]
        return [row for line in whole_lines for row in json.loads(line)]

    def last_slot(self):
        """The id of the process that started the latest block."""
        return int(Path(f"{self._control}.slot").read_text())

    def wait_until_idle(self):
        """Until it has started no block for much longer than one takes."""
        seen = None
        while seen != (seen := self.rows()):
            time.sleep(0.5)

    def wait_for_rows(self, count=1):
        wait_until(lambda: len(self.rows()) >= count, f"{count} rows")
