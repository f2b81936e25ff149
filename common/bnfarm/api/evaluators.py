"""The evaluators, for people who bring their own optimiser. Importing them imports Numba."""

from bnfarm.inference.explanations.problem import ExplanationProblem
from bnfarm.learning.k2 import OrderingProblem

__all__ = ["ExplanationProblem", "OrderingProblem"]
