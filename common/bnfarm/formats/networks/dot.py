"""Graphviz's DOT: the variables and the arcs. `formats.graphs` reads them back."""

import re
from collections.abc import Collection, Iterator

from bnfarm.formats.networks import Format
from bnfarm.formats.networks.scanner import quoted
from bnfarm.model.graph import Arc
from bnfarm.model.network import Network

# Graphviz would draw the name "&lt;" as "<".
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_EITHER_WAY = ' [arrowhead=empty, style=dashed, tooltip="could point either way"]'


def write(network: Network, undirected: Collection[Arc] = ()) -> Iterator[str]:
    """An arc between an `undirected` pair keeps its direction, so that the graph can be fitted."""
    loose = {frozenset(network.indices(pair)) for pair in undirected}
    names = [quoted(_ENTITY_START.sub("&amp;", name)) for name in network.names]
    yield f"digraph {quoted(network.name)} {{\n"
    yield from (f"  {name};\n" for name in names)
    for child, parents in enumerate(network.graph):
        for parent in parents:
            mark = _EITHER_WAY if {parent, child} in loose else ""
            yield f"  {names[parent]} -> {names[child]}{mark};\n"
    yield "}\n"


FORMAT = Format(None, write, write_marked=write)
