"""What the image and the Compose file rely on, as far as it can be checked without an engine."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ASIA, ROOT

SAMPLE = f"import bnfarm; bnfarm.sample({str(ASIA)!r}, 10)"
# Numba tries a folder by making a temporary file in it. Permissions would not stop root.
READ_ONLY = """
import tempfile
def refuse(*given, **more):
    raise OSError(30, "Read-only file system")
tempfile.TemporaryFile = refuse
"""


def test_kernels_are_loaded_from_a_cache_that_is_read_only(tmp_path):
    def compiles(program):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", program]
        return (
            b"Compiling" in subprocess.run(command, env=env, capture_output=True, check=True).stderr
        )

    assert compiles(SAMPLE) and not compiles(READ_ONLY + SAMPLE)


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="it needs docker-compose")
def test_compose_accepts_the_file_and_builds_only_a_missing_image():
    config = subprocess.check_output(["docker-compose", "config"], cwd=ROOT, text=True)
    assert "pull_policy: never" in config and "pull_policy: build" not in config
