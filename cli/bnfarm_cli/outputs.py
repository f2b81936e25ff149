"""The files that a job's result goes to: checked before the wait, and written before it prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bnfarm.errors import InputError
from bnfarm_cli.show import show_result

if TYPE_CHECKING:
    from bnfarm.jobs.base import JobResult, ResultFile
    from bnfarm.jobs.loop import Progress


class Outputs:
    def __init__(self, plot: Path | None, *files: "tuple[ResultFile, Path | None]") -> None:
        self.plot = plot
        self._files = [(file, path) for file, path in files if path is not None]

    @staticmethod
    def of_kind(kind: str, plot: Path | None, paths: dict[str, Path | None]) -> "Outputs":
        """`paths` are by flag. One that this kind of job cannot write is refused."""
        from bnfarm.jobs.base import FILES

        wanted = {flag: path for flag, path in paths.items() if path is not None}
        for flag in wanted:
            if flag not in FILES[kind]:
                owners = " or ".join(f"`{other}`" for other in FILES if flag in FILES[other])
                raise InputError(f"{flag} is for a job of {owners}, and this is one of `{kind}`")
        return Outputs(plot, *((FILES[kind][flag], path) for flag, path in wanted.items()))

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.plot, *(path for _, path in self._files)) if path]

    def check(self) -> None:
        if self.plot is not None:
            from bnfarm.plots import check_plottable

            check_plottable(self.plot)
        for file, path in self._files:
            file.check(path)

    def deliver(self, result: "JobResult", as_json: bool, curve: "Sequence[Progress]") -> None:
        """Files come first, since a reader such as `head` ends the command by closing its pipe.

        The result is printed even if the disk is full.
        """
        try:
            try:
                for file, path in self._files:
                    file.write(result, path)
            finally:
                if self.plot is not None:
                    from bnfarm.plots import plot_result

                    plot_result(result, self.plot, curve)
        finally:
            show_result(result, as_json)
