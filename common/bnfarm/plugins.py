"""Users' own fitnesses and searches. A job holds only their names; each process loads its own."""

import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from bnfarm.errors import InputError, PluginError

ENTRY_POINTS = "bnfarm.plugins"
FITNESS, ORDERING_SEARCH, EXPLANATION_SEARCH = "fitness", "ordering search", "explanation search"
NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)

_PACKAGE = f"{Path(__file__).parent}{os.sep}"


class Plugin(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        """As jobs and workers name it to the coordinator."""
        return f"{self.kind} {self.name}"


_registered: dict[Plugin, Any] = {}
_files: dict[Path, ModuleType] = {}


def register(plugin: Plugin, code: Any) -> None:
    """It replaces an earlier one of the same name, as when a notebook's cell is run again."""
    _registered[plugin] = code


def loaded() -> dict[Plugin, Any]:
    """Asking runs nobody's code, so a coordinator may."""
    return _registered


def available() -> dict[Plugin, Any]:
    """Those that have been loaded, and those of installed packages."""
    _load_entry_points()
    return _registered


def name_of(kind: str, code: Any) -> str:
    for plugin, registered in _registered.items():
        if registered is code and plugin.kind == kind:
            return plugin.name
    raise InputError(
        f"{getattr(code, '__name__', code)} is not registered as a plug-in {kind}",
        f'Put @bnfarm.{kind.replace(" ", "_")}("its-name") above it.',
    )


def load(sources: Iterable[str]) -> None:
    """Run each Python file or import each module, once."""
    for source in sources:
        try:
            with users_code(f"the plug-in {source}"):
                _import(source)
        except PluginError as error:
            raise InputError(str(error)) from None


def file_of(code: Any) -> Path | None:
    """The file that `load` took it from, if that was no importable module."""
    return next((path for path, made in _files.items() if made.__name__ == code.__module__), None)


def _import(source: str) -> None:
    if source.endswith(".py") and Path(source).is_file():
        _run_file(Path(source).resolve())
    elif all(map(str.isidentifier, source.split("."))) and find_spec(source.partition(".")[0]):
        import_module(source)
    else:
        remedy = "Give a .py file, or the name of an installed module."
        raise InputError(f"there is no plug-in {source!r}", remedy)


def _run_file(path: Path) -> None:
    if path in _files:
        return
    # A name of its own, so that a file called random.py takes no other module's place.
    spec = spec_from_file_location(f"bnfarm_plugin_{len(_files)}_{path.stem}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(path.parent))
    spec.loader.exec_module(module)
    _files[path] = module


@cache
def installed_modules() -> list[str]:
    from importlib.metadata import entry_points

    return sorted({point.module for point in entry_points(group=ENTRY_POINTS)})


@cache
def _load_entry_points() -> None:
    chosen = dict(_registered)
    load(installed_modules())
    _registered.update(chosen)


@contextmanager
def users_code(what: str) -> Iterator[None]:
    """Turn an exception into a `PluginError`, whose traceback starts at the user's first line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        theirs = error.__traceback__
        while theirs is not None and _is_ours(theirs.tb_frame.f_code.co_filename):
            theirs = theirs.tb_next
        if theirs is None and isinstance(error, InputError | PluginError):
            raise
        lines = traceback.format_exception(type(error), error, theirs)
        raise PluginError(f"{what} raised an exception:\n{''.join(lines).rstrip()}") from error


def _is_ours(file: str) -> bool:
    return file.startswith((_PACKAGE, "<frozen")) or file == contextmanager.__code__.co_filename
