"""From names to indices, with the errors that users see. Imports no Numba."""

from collections.abc import Sequence
from typing import NamedTuple

from bnfarm.errors import InputError, listing
from bnfarm.model.evidence import Evidence
from bnfarm.model.evidence_spec import EvidenceSpec, Findings
from bnfarm.model.markov import Model


class Query(NamedTuple):
    network: Model
    evidence: Evidence
    over: tuple[int, ...]
    """The explanation set. Gene `i` of a chromosome is the state of the variable `over[i]`."""

    @staticmethod
    def named(
        network: Model, evidence: EvidenceSpec | Findings, over: Sequence[str] | None
    ) -> "Query":
        """Without `over`, every variable that is not observed is explained."""
        spec = (
            evidence
            if isinstance(evidence, EvidenceSpec)
            else EvidenceSpec.take({"evidence": evidence})
        )
        findings = spec.entered(network)
        observed = findings.states
        if over is None:
            explained = [v for v in range(len(network.names)) if v not in observed]
        else:
            explained = network.indices([over] if isinstance(over, str) else list(over))
        if both := [network.names[variable] for variable in explained if variable in observed]:
            raise InputError(
                f"{listing(both)} cannot be both observed and explained",
                "Leave it out of the evidence, or out of the variables to explain.",
            )
        if not explained:
            raise InputError(
                "there is nothing to explain", "Name at least one variable that is not observed."
            )
        return Query(findings.intervened(network), findings, tuple(explained))

    @property
    def variables(self) -> list[int]:
        """Those that it names. Only they and their ancestors bear on the answer."""
        return [*self.evidence.variables, *self.over]
