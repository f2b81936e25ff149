"""Workers that misbehave on demand, a relay that can go silent, and a job to suffer them."""

import json
import select
import socket
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import SPECS, Job
from bnfarm.wire.address import Address
from tests.farm_support import fixed_part, in_process, wait_until
from tests.support import random_network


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
        env = {
            "PYTHONPATH": str(Path(__file__).parent / "saboteur"),
            "SABOTAGE": str(self._control),
        }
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

    def wait_for_rows(self, count=1):
        wait_until(lambda: len(self.rows()) >= count, f"{count} rows")


class Relay:
    """Passes bytes to a coordinator on loopback, and can lose them without closing anything."""

    def __init__(self, target):
        self._target = Address.parse(target)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = str(Address(*self._listener.getsockname()))
        self._peers, self._dead, self._silent, self._open = {}, [], False, True
        self._thread = threading.Thread(target=self._pass_bytes)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._open = False
        self._thread.join()
        for end in (self._listener, *self._peers, *self._dead):
            end.close()

    def go_silent(self):
        """The connections that are open now never carry another byte. New ones work."""
        self._silent = True
        wait_until(lambda: not self._silent)

    def _pass_bytes(self):
        while self._open:
            if self._silent:
                self._dead += self._peers
                self._peers, self._silent = {}, False
            for end in select.select([self._listener, *self._peers], [], [], 0.1)[0]:
                if end is self._listener:
                    near, far = end.accept()[0], socket.create_connection(self._target)
                    self._peers |= {near: far, far: near}
                elif end in self._peers and not self._pass_on(end):
                    other = self._peers.pop(end)
                    self._peers.pop(other).close()
                    other.close()

    def _pass_on(self, end):
        with suppress(OSError):
            data = end.recv(2**16)
            self._peers[end].sendall(data)
            return bool(data)
