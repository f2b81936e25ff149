"""A costly fitness that takes no core, so that a small machine can stand for many slots."""

import random
import time
from pathlib import Path

import bnfarm


@bnfarm.fitness("sleeping")
def sleeping(network, held_out, log: str, seconds=0.2):
    """It sleeps from half to one and a half times `seconds`, and notes for which graph."""
    rng = random.Random(str(network.graph))
    time.sleep(slept := seconds * rng.uniform(0.5, 1.5))
    with Path(log).open("a") as file:
        file.write(f"{slept!r}\n")
    return rng.random()
