"""Graphviz's DOT: the variables and the arcs. `formats.graphs` reads them back."""

import re
from collections.abc import Iterator

from bnfarm.formats.networks import Format
from bnfarm.formats.networks.scanner import quoted
from bnfarm.model.network import Network

# Graphviz would draw the name "&lt;" as "<".
_ENTITY_START = re.compile(r"&(?=#?\w+;)")


def write(network: Network) -> Iterator[str]:
    names = [quoted(_ENTITY_START.sub("&amp;", name)) for name in network.names]
    yield f"digraph {quoted(network.name)} {{\n"
    yield from (f"  {name};\n" for name in names)
    for name, parents in zip(names, network.graph, strict=True):
        yield from (f"  {names[parent]} -> {name};\n" for parent in parents)
    yield "}\n"


FORMAT = Format(None, write)
