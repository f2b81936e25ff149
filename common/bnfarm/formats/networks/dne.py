"""Netica's DNET-1."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.errors import InputError
from bnfarm.formats.files import PathLike
from bnfarm.formats.networks import Format
from bnfarm.formats.networks.draft import (
    IMPOSSIBLE,
    ONLY_DISCRETE,
    ONLY_TABLES,
    Draft,
    Table,
    interval_states,
    numbered_states,
)
from bnfarm.formats.networks.identifiers import identifiers, parents_first
from bnfarm.formats.networks.numbers import nested_rows
from bnfarm.formats.networks.scanner import Attributes, Scanner, quoted, scanning
from bnfarm.model.network import Network

_LONGEST_NAME = 30
_FINDINGS = {"evidence", "likelihood", "value"}
_ROW = re.compile(r"\(([^()]*+)\)")


class _Node(NamedTuple):
    key: str
    line: int
    states: list[str]
    attributes: Attributes


def read(path: PathLike, encoding: str | None) -> Network:
    nodes = []
    with scanning(path, encoding) as scanner:
        draft = Draft(scanner.note)
        scanner.expect("bnet")
        draft.name = scanner.name()
        scanner.expect("{")
        while not scanner.accept("}"):
            keyword = scanner.name().lower()
            if keyword == "node":
                nodes += _read_node(scanner, draft)
            elif keyword in ("define", "nodeset", "user", "visual"):
                scanner.skip_statement()
            elif not scanner.accept("="):
                raise scanner.unexpected(keyword, "a node or an attribute")
            elif keyword == "title" and scanner.note:
                draft.name = scanner.text(scanner.until(";"))
            else:
                scanner.skip_value()
        scanner.accept(";")
        scanner.expect("")
        for node in nodes:
            _read_table(scanner, draft, node)
    draft.findings += [node.key for node in nodes if node.attributes.keys() & _FINDINGS]
    return draft.network()


def _read_node(scanner: Scanner, draft: Draft) -> list[_Node]:
    """Declares a node, unless it is a constant: those are captions and settings."""
    key, line = scanner.name(), scanner.line()
    if scanner.accept("("):
        raise InputError(f"{key} inherits from a class", "Save the network again in Netica.")
    attributes = scanner.attributes()
    kind = scanner.text(attributes.span("kind")).upper() or "NATURE"
    nodes = []
    if kind == "NATURE":
        if "delays" in attributes:
            raise InputError(f"{key} has links with time delays", "Expand the time in Netica.")
        titles = scanner.names(attributes.span("statetitles"), spaced=True)
        states = _states(scanner, key, attributes, titles)
        draft.declare(key, states, line, scanner.text(attributes.span("title")), titles)
        nodes.append(_Node(key, line, states, attributes))
    elif kind != "CONSTANT":
        raise InputError(f"{key} is of the kind {kind}", ONLY_DISCRETE)
    scanner.resume()
    scanner.accept(";")
    return nodes


def _states(scanner: Scanner, key: str, attributes: Attributes, titles: list[str]) -> list[str]:
    continuous = scanner.text(attributes.span("discrete")).upper() == "FALSE"
    if continuous and "levels" not in attributes:
        raise InputError(f"{key} is continuous, and not cut into levels", ONLY_DISCRETE)
    if "states" in attributes:
        return scanner.names(attributes.span("states"), spaced=True)
    if all(titles):
        return titles
    if levels := attributes.span("levels"):
        return interval_states(scanner.floats(levels)) if continuous else scanner.names(levels)
    return numbered_states(attributes.span("numstates")) if "numstates" in attributes else []


def _read_table(scanner: Scanner, draft: Draft, node: _Node) -> None:
    attributes = node.attributes
    table = draft.table(node.key, scanner.names(attributes.span("parents")), node.line)
    if "probs" in attributes:
        table.line = scanner.line(attributes["probs"])
        table.fill(_probabilities(scanner, attributes.span("probs"), table))
    elif "functable" in attributes:
        states = {f"#{index}": index for index in range(table.arity)}
        states |= {state: index for index, state in enumerate(node.states)}
        outcomes = attributes.span("functable").replace("(", " ").replace(")", " ")
        table.fill_certain(scanner.names(outcomes), states)
    elif "equation" in attributes:
        raise InputError(f"{node.key} is given by an equation", ONLY_TABLES, line=node.line)


def _probabilities(scanner: Scanner, span: str, table: Table) -> Floats:
    span = span.replace(IMPOSSIBLE, "0").replace("@undef", "nan").replace("*", "nan")
    values = scanner.floats(span)
    count = table.size // table.arity
    if values.size == table.size - count:
        # Early versions leave out the last number of each row, and put each row in brackets.
        widths = [len(row.replace(",", " ").split()) for row in _ROW.findall(f"({span})")]
        if widths == [table.arity - 1] * count:
            rows = values.reshape(count, table.arity - 1)
            return np.column_stack([rows, np.maximum(1 - rows.sum(axis=1), 0)])
    return values


def write(network: Network) -> Iterator[str]:
    keys = identifiers(network.names, longest=_LONGEST_NAME)
    order, note = parents_first(network, keys)
    yield f"// ~->[DNET-1]->~\n// {note}\n\n"
    yield f"bnet {identifiers([network.name], longest=_LONGEST_NAME)[0]} {{\n"
    yield f"title = {quoted(network.name)};\n\n"
    for variable in order:
        name, labels = network.names[variable], network.labels[variable]
        states = identifiers(labels, longest=_LONGEST_NAME)
        yield f"node {keys[variable]} {{\n"
        yield "\tkind = NATURE;\n\tdiscrete = TRUE;\n\tchance = CHANCE;\n"
        yield f"\tstates = ({', '.join(states)});\n"
        if states != list(labels):
            yield f"\tstatetitles = ({', '.join(map(quoted, labels))});\n"
        yield f"\tparents = ({', '.join(keys[parent] for parent in network.graph[variable])});\n"
        yield "\tprobs =\n\t\t"
        yield from nested_rows(network.tables[variable], ", ", ",\n\t\t")
        yield f";\n\ttitle = {quoted(name)};\n\t}};\n\n"
    yield "};\n"


FORMAT = Format(read, write)
