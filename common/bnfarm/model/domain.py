"""Named variables with named states: what a network and a table of cases have in common."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from bnfarm.arrays import Ints
from bnfarm.errors import InputError, TooLargeError, listing, suggestion, warn
from bnfarm.model.bins import find_bin, find_nearest, plain_number

# Both must fit the 16-bit integers of chromosomes and cases.
MAX_VARIABLES = 30_000
MAX_STATES = 30_000


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once."""
    return [name for name, count in Counter(names).items() if count > 1]


class Domain:
    """Users speak in names and algorithms in indices; this translates, with helpful errors."""

    def __init__(self, names: Iterable[str], labels: Iterable[Iterable[str]]) -> None:
        self.names = tuple(names)
        self.labels = tuple(map(tuple, labels))
        _check_names(self.names, self.labels)
        self.arities: Ints = np.array([len(states) for states in self.labels], dtype=np.int64)
        self._indices = {name: index for index, name in enumerate(self.names)}

    @property
    def variables(self) -> list[str]:
        """The names of the variables, in file order."""
        return list(self.names)

    @cached_property
    def first_states(self) -> Ints:
        """Where each variable's states begin when all lie end to end, and where the last end."""
        return np.append(0, self.arities.cumsum())

    def states(self, name: str) -> list[str]:
        """The names of one variable's states."""
        return list(self.labels[self.index(name)])

    def index(self, name: str) -> int:
        if name not in self._indices:
            raise InputError(f"there is no variable {name!r}", suggestion(str(name), self.names))
        return self._indices[name]

    def indices(self, names: Sequence[str]) -> list[int]:
        """The indices of a list of variables in which none may come twice."""
        if twice := repeated(names):
            raise InputError(f"{listing(twice)} is listed twice", "Name each variable once.")
        return [self.index(name) for name in names]

    def state_index(self, variable: int, state: str, nearest: bool = True) -> int:
        """The index of a state, given its name or, for a binned variable, a number in it.

        Where the states are numbers, any other number goes to the `nearest`, with a warning.
        """
        states = self.labels[variable]
        found = states.index(state) if state in states else find_bin(states, state)
        number = plain_number(state.strip()) if nearest and found is None else None
        if number is not None and (find := find_nearest(self.names[variable], states)):
            found = int(find(np.array([number]))[0])
            lack = f"{self.names[variable]} has no state {state}"
            warn(f"{lack}, so the nearest is taken: {states[found]}")
        if found is None:
            problem = f"{self.names[variable]} has no state {state!r}"
            remedy = suggestion(state, states)
            if "=" in state:
                remedy += " If these are several findings, give each its own -e."
            raise InputError(problem, remedy)
        return found

    def describe(self, states: Mapping[int, int]) -> str:
        """The states of some variables, given by index, as text for a message."""
        return ", ".join(f"{self.names[v]}={self.labels[v][s]}" for v, s in states.items())


def _check_names(names: Sequence[str], labels: Sequence[Sequence[str]]) -> None:
    if len(names) > MAX_VARIABLES:
        raise TooLargeError(f"there are {len(names):,} variables; the limit is {MAX_VARIABLES:,}")
    if twice := repeated(names):
        raise InputError(f"two variables are named {twice[0]!r}", "Rename one of them.")
    for name, states in zip(names, labels, strict=True):
        for text in (name, *states):
            if not (isinstance(text, str) and text):
                raise InputError(f"the name and the states of {name!r} must be text, and not empty")
        if not states:
            raise InputError(f"{name} has no states", "Give it at least one.")
        if len(states) > MAX_STATES:
            raise TooLargeError(f"{name} has {len(states):,} states; the limit is {MAX_STATES:,}")
        if len(set(states)) < len(states):
            problem = f"{name} has two states named {repeated(states)[0]!r}"
            raise InputError(problem, "Rename one of them.")
