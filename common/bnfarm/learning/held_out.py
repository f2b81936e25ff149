"""What a network makes of cases that it was not learned from."""

from collections.abc import Sequence

from bnfarm.inference.missing import log_likelihoods
from bnfarm.inference.prediction import posteriors
from bnfarm.learning.validation import Predicted
from bnfarm.model.dataset import Dataset
from bnfarm.model.network import Network


def predicted(network: Network, data: Dataset, targets: Sequence[int]) -> Predicted:
    return Predicted(log_likelihoods(network, data), posteriors(network, data, targets))
