"""The text of `bnfarm/__init__.pyi`: every public name, with each function's keywords spelt out."""

import inspect
import subprocess
import sys
import textwrap
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import bnfarm

PATH = Path(__file__).resolve().parent.parent / "common/bnfarm/__init__.pyi"

_HEADER = "# Made by scripts/stubs.py from the options' declarations. Do not edit.\n"


class _Stub:
    def __init__(self) -> None:
        self.imports = {"from typing import Literal, overload"}

    def public_name(self, name: str) -> str:
        value = getattr(bnfarm, name)
        if inspect.isfunction(value) and hasattr(value, "__signature__"):
            return self._function(value)
        self.imports.add(f"from bnfarm.{bnfarm._HOMES[name]} import {name} as {name}")
        return ""

    def _function(self, function: Callable[..., Any]) -> str:
        signature = inspect.signature(function)
        if "detach" not in signature.parameters:
            return self._definition(function, self._type(signature.return_annotation), {})
        result, handle, *for_cases = signature.return_annotation.split(" | ")
        single = {"cases": "None = None"}
        overloads = [
            (result, single | {"detach": "Literal[False] = False"}),
            (handle, single | {"detach": "Literal[True]"}),
            (f"{result} | {handle}", single | {"detach": "bool"}),
            *((returned, {"cases": "Any"}) for returned in for_cases),
        ]
        return "".join(
            "@overload\n" + self._definition(function, returned, narrowed, documented=not number)
            for number, (returned, narrowed) in enumerate(overloads)
        )

    def _definition(
        self,
        function: Callable[..., Any],
        returned: str,
        narrowed: dict[str, str],
        documented: bool = True,
    ) -> str:
        parts: list[str] = []
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind is Parameter.KEYWORD_ONLY and "*" not in parts:
                parts.append("*")
            default = "" if parameter.default is Parameter.empty else f" = {parameter.default!r}"
            typed = f"{name}: {self._type(parameter.annotation)}{default}"
            parts.append(f"{name}: {narrowed[name]}" if name in narrowed else typed)
        body = textwrap.indent(f'"""{function.__doc__}\n"""' if documented else "...", "    ")
        return f"def {function.__name__}({', '.join(parts)}) -> {returned}:\n{body}\n"

    def _type(self, kind: Any) -> str:
        origin, arguments = get_origin(kind), get_args(kind)
        if kind in (None, NoneType):
            return "None"
        if kind is ...:
            return "..."
        if isinstance(kind, list):
            return f"[{', '.join(map(self._type, kind))}]"
        if origin in (Union, UnionType):
            return " | ".join(map(self._type, arguments))
        if origin is not None:
            return f"{self._type(origin)}[{', '.join(map(self._type, arguments))}]"
        if kind.__module__ != "builtins" and kind.__name__ not in bnfarm.__all__:
            self.imports.add(f"from {kind.__module__} import {kind.__name__}")
        return kind.__name__


def stub_text() -> str:
    stub = _Stub()
    functions = "".join(map(stub.public_name, sorted(bnfarm._HOMES)))
    modules = [f"from bnfarm import {name} as {name}" for name in bnfarm._PUBLIC_MODULES]
    text = "\n".join([_HEADER, *sorted(stub.imports), *modules, "__version__: str", functions])
    for tidy in (["check", "--select=I", "--fix"], ["format"]):
        command = [sys.executable, "-m", "ruff", *tidy, "--quiet", f"--stdin-filename={PATH}"]
        text = subprocess.check_output(command, input=text, encoding="utf-8", cwd=PATH.parents[2])
    return text
