"""What is known about some variables when a question is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.errors import ImpossibleEvidenceError, InputError, listing
from bnfarm.model.domain import Domain
from bnfarm.model.markov import Model
from bnfarm.model.network import Network


@dataclass(frozen=True)
class Evidence:
    """Variables and states are given by their indices."""

    observed: Mapping[int, int] = field(default_factory=dict)
    likelihoods: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """A weight from 0 to 1 for each state of a variable. To exclude a state, give it 0."""
    interventions: Mapping[int, int] = field(default_factory=dict)
    """States that were set from outside, and so say nothing about their causes."""

    @staticmethod
    def named(domain: Domain, findings: Mapping[str, str]) -> "Evidence":
        """From the names of observed variables and of their states."""
        observed = sorted((domain.index(name), str(state)) for name, state in findings.items())
        return Evidence({v: domain.state_index(v, state) for v, state in observed})

    @property
    def states(self) -> dict[int, int]:
        """Of the variables whose state is certain."""
        return {**self.observed, **self.interventions}

    @property
    def variables(self) -> list[int]:
        return [*self.observed, *self.likelihoods, *self.interventions]

    def weights(self, domain: Domain) -> Floats:
        """What multiplies each state of each variable, end to end. Engines read nothing else."""
        weights = np.ones(domain.first_states[-1])
        for variable, state in (*self.observed.items(), *self.interventions.items()):
            if not (0 <= variable < len(domain.names) and 0 <= state < domain.arities[variable]):
                raise ValueError(f"there is no state {state} of variable {variable}")
            first, end = domain.first_states[variable : variable + 2].tolist()
            weights[first : first + state] = weights[first + state + 1 : end] = 0
        for variable, likelihoods in self.likelihoods.items():
            first, end = domain.first_states[variable : variable + 2].tolist()
            if len(likelihoods) != end - first or not all(0 <= p <= 1 for p in likelihoods):
                raise ValueError(f"variable {variable} needs a weight from 0 to 1 for each state")
            weights[first:end] *= likelihoods
        return weights

    def intervened(self, network: Model) -> Model:
        """The network in which each variable that was set has that state, and no parents."""
        if not self.interventions:
            return network
        if not isinstance(network, Network):
            raise InputError("a Markov model has no causes to intervene on", "Observe the state.")
        nodes = network.nodes
        for variable, state in self.interventions.items():
            certain = np.arange(network.arities[variable]) == state
            nodes[variable] = replace(nodes[variable], table=certain, parents=())
        return Network(nodes, network.name)

    def without(self, variable: int) -> "Evidence":
        return self.renumbered({v: v for v in self.variables if v != variable})

    def renumbered(self, numbers: Mapping[int, int]) -> "Evidence":
        """For a model in which the variables have other indices. The rest are left out."""
        return Evidence(
            {numbers[v]: state for v, state in self.observed.items() if v in numbers},
            {numbers[v]: weights for v, weights in self.likelihoods.items() if v in numbers},
            {numbers[v]: state for v, state in self.interventions.items() if v in numbers},
        )

    def describe(self, domain: Domain) -> str:
        """As text for a message."""
        certain = [domain.describe({variable: state}) for variable, state in self.states.items()]
        return listing([*certain, *(f"the weights of {domain.names[v]}" for v in self.likelihoods)])

    def impossible(self, domain: Domain) -> InputError:
        """The error for evidence of probability zero."""
        if not self.variables:
            return InputError("the product of the tables is zero for every configuration")
        return ImpossibleEvidenceError(
            f"the evidence is impossible: {self.describe(domain)} has probability zero",
            "Change or remove a finding.",
        )
