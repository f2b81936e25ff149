"""The BAYES files of the UAI competitions, and their evidence and query files.

They hold no names: variables and states are called 0, 1, and so on.
"""

import re
from collections.abc import Iterator

from bnfarm.errors import InputError
from bnfarm.formats.files import PathLike
from bnfarm.formats.networks import Format
from bnfarm.formats.networks.draft import Draft, Table, numbered_states
from bnfarm.formats.networks.numbers import parse_floats, plain_rows
from bnfarm.formats.networks.scanner import HASH_COMMENTS, Scanner, scanning
from bnfarm.model.domain import MAX_VARIABLES, repeated
from bnfarm.model.network import Network

# Only pyAgrum puts a name after a scope, here one of two parents or more.
_PYAGRUM_SCOPE = re.compile(r"^\d++(?: \d++){3,}+   # \S", re.MULTILINE)
_SEVERAL_CASES = re.compile(r"\s*+\d++ *+(?:\n\s*+\d++(?: ++\d++ ++\d++)*+ *+){2,}+\s*+")


def read(path: PathLike) -> Network:
    draft = Draft()
    with scanning(path, HASH_COMMENTS) as scanner:
        if scanner.accept("MARKOV"):
            raise InputError("this is a MARKOV network", "Only BAYES networks are read.")
        scanner.expect("bayes")
        for variable in range(_integer(scanner)):
            draft.declare(str(variable), numbered_states(scanner.take()), scanner.line())
        tables = [_read_scope(scanner, draft) for _ in range(_integer(scanner))]
        if "#" in scanner.source and _PYAGRUM_SCOPE.search(scanner.source):
            problem = "pyAgrum wrote this file, and orders rows against the format's rule"
            raise InputError(problem, "Save the network from pyAgrum as BIF or XMLBIF.", line=1)
        for table in tables:
            _read_table(scanner, table)
        scanner.expect("")
    return draft.network()


def _integer(scanner: Scanner) -> int:
    token = scanner.take()
    if not (token.isdecimal() and len(token) < 10):
        raise scanner.unexpected(token, "a whole number")
    return int(token)


def _integers(scanner: Scanner, each: int = 1) -> list[str]:
    """Takes a count of variables, and then `each` numbers for every one of them."""
    count = _integer(scanner)
    if count > MAX_VARIABLES:
        raise scanner.unexpected(str(count), f"a count within the limit of {MAX_VARIABLES:,}")
    return [str(_integer(scanner)) for _ in range(count * each)]


def _read_scope(scanner: Scanner, draft: Draft) -> Table:
    scope = _integers(scanner)
    if not scope:
        raise InputError("a scope is empty", "List the parents, and then the child.")
    return draft.table(scope[-1], scope[:-1], scanner.line())


def _read_table(scanner: Scanner, table: Table) -> None:
    count, table.line = _integer(scanner), scanner.line()
    words = re.compile(rf"(?:\s++\S++){{0,{table.size}}}+")
    if count != table.size:
        problem = f"the table of {table.name} declares {count:,} numbers, not {table.size:,}"
        raise InputError(problem, "Mend its scope, or the table before it.")
    table.fill(parse_floats(scanner.match(words) or ""))


def read_evidence(path: PathLike) -> dict[str, str]:
    """The findings in an .evid file: their number, and then each variable with its state."""
    with scanning(path, HASH_COMMENTS) as scanner:
        if _SEVERAL_CASES.fullmatch(scanner.source):
            raise InputError("the file has several cases", "Keep one case in each file.")
        # Files from before 2014 open with the number of cases, which makes the count even.
        if len(scanner.names(HASH_COMMENTS.sub("", scanner.source))) % 2 == 0:
            scanner.accept("1")
        numbers = _integers(scanner, each=2)
        scanner.expect("")
        _check_distinct(numbers[::2])
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


def read_query(path: PathLike) -> list[str]:
    """The variables in a .query file: their number, and then each of them."""
    with scanning(path, HASH_COMMENTS) as scanner:
        variables = _integers(scanner)
        scanner.expect("")
        _check_distinct(variables)
    return variables


def _check_distinct(variables: list[str]) -> None:
    if twice := repeated(variables):
        raise InputError(f"variable {twice[0]} is listed twice", "List it once.")


def write(network: Network) -> Iterator[str]:
    count = len(network.names)
    yield f"BAYES\n{count}\n{' '.join(map(str, network.arities))}\n{count}\n"
    for child, parents in enumerate(network.graph):
        yield f"{' '.join(map(str, (len(parents) + 1, *parents, child)))}\n"
    for table in network.tables:
        yield f"\n{table.size}\n"
        yield from plain_rows(table, " ", "\n")
        yield "\n"


FORMAT = Format(read, write)
