"""Generate the stubs of gRPC and of the public API, or with --check fail if they are stale."""

import argparse
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import api_stub

ROOT = Path(__file__).resolve().parent.parent
PROTO = "bnfarm/wire/farm.proto"
TARGET = ROOT / "common"


def generate(folder: Path) -> None:
    command = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={ROOT / 'proto'}"]
    scripts = Path(sysconfig.get_path("scripts"))
    for plugin in ("mypy", "mypy_grpc"):
        command.append(f"--plugin=protoc-gen-{plugin}={scripts / f'protoc-gen-{plugin}'}")
    for output in ("python", "grpc_python", "mypy", "mypy_grpc"):
        command.append(f"--{output}_out={folder}")
    subprocess.run([*command, PROTO], check=True)
    (folder / api_stub.PATH.relative_to(TARGET)).write_text(api_stub.stub_text(), "utf-8")


def stale_stubs() -> list[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        generate(Path(scratch))
        fresh = {TARGET / path.relative_to(scratch): path for path in Path(scratch).rglob("*.py*")}
        return [
            stub
            for stub, path in fresh.items()
            if not stub.exists() or stub.read_text() != path.read_text()
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    if not parser.parse_args().check:
        generate(TARGET)
    elif stale := stale_stubs():
        sys.exit(f"Out of date: {', '.join(map(str, stale))}. Run scripts/stubs.py.")


if __name__ == "__main__":
    main()
