"""The files that a job's result goes to: checked before the wait, and written before it prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bnfarm_cli.show import show_result

if TYPE_CHECKING:
    from bnfarm.jobs.loop import Progress
    from bnfarm.model.network import Network


class Outputs(NamedTuple):
    plot: Path | None = None
    network: Path | None = None
    table: Path | None = None
    curves: Path | None = None

    def check(self) -> None:
        from bnfarm.formats.files import check_destination
        from bnfarm.sources import check_writable

        if self.plot is not None:
            from bnfarm.plots import check_plottable

            check_plottable(self.plot)
        if self.network is not None:
            check_writable(self.network)
        for path in filter(None, (self.table, self.curves)):
            check_destination(path)

    def deliver(
        self,
        result: Any,
        as_json: bool,
        curve: "Sequence[Progress]",
        reference: "Network | None" = None,
    ) -> None:
        """Files come first, since a reader such as `head` ends the command by closing its pipe.

        The result is printed even if the disk is full.
        """
        try:
            try:
                self._save(result, reference)
            finally:
                if self.plot is not None:
                    from bnfarm.plots import plot_result

                    plot_result(result, self.plot, curve)
        finally:
            show_result(result, as_json)

    def _save(self, result: Any, reference: "Network | None") -> None:
        if self.network is not None:
            from bnfarm.sources import write_learned

            write_learned(result, self.network, reference)
        if self.table or self.curves:
            from bnfarm.formats.records import write_records

            if self.table is not None:
                write_records(result.records(), self.table)
            if self.curves is not None:
                write_records(result.curve_records(), self.curves)
