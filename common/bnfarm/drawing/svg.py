"""A whole network as SVG."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import repeat
from xml.etree.ElementTree import Element, tostring

from bnfarm.drawing.arcs import (
    LOOKS,
    Look,
    draw_arc,
    draw_badge,
    draw_head,
    draw_line,
    strength_width,
)
from bnfarm.drawing.boxes import box_size, draw_box
from bnfarm.drawing.layout import Point, lay_out
from bnfarm.drawing.shapes import FONT, INK, add, number, text_width
from bnfarm.model.comparison import compare
from bnfarm.model.graph import Arc, Graph, ancestors
from bnfarm.model.named_graph import GraphLike
from bnfarm.model.network import Network

_MARGIN = 14.0
_KEY_HEIGHT, _KEY_LINE = 34.0, 46.0
_FONT_SIZE = 12
_EITHER_WAY = "could point either way"


def network_svg(
    network: Network,
    *,
    reference: GraphLike | None = None,
    strengths: Mapping[Arc, float] | None = None,
    undirected: Collection[Arc] = (),
    bars: bool = False,
) -> str:
    """A layered drawing, with parents above their children.

    Arcs that differ from those of `reference` are marked. `strengths`, from 0 to 1 for each pair of
    a parent's name and its child's, show as widths. An arc between an `undirected` pair gets a
    hollow head. `bars` makes room for posteriors in each box.
    """
    kinds = _arc_kinds(network, reference)
    loose = {arc for pair in undirected for arc in (tuple(pair), tuple(pair)[::-1])}
    boxes = list(zip(network.names, network.labels if bars else repeat(()), strict=False))
    missing = [arc for arc, kind in kinds.items() if kind == "missing"]
    layout = lay_out(_with_arcs(network, missing), [box_size(*box) for box in boxes])

    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": FONT})
    paper = add(svg, "rect", class_="paper", width="100%", height="100%", fill="#fff")
    page = add(svg, "g", fill=INK, font_size=_FONT_SIZE)
    for (parent, child), kind in kinds.items():
        link = network.index(parent), network.index(child)
        route = layout.routes.get(link) or layout.routes[link[1], link[0]][::-1]
        look, notes = LOOKS[kind], [] if kind == "plain" else [kind]
        if strengths is not None and (parent, child) in strengths:
            look = look._replace(width=strength_width(strengths[parent, child]))
            notes.append(f"strength {strengths[parent, child]:.2f}")
        ends = {"data_parent": str(link[0]), "data_child": str(link[1])}
        if (parent, child) in loose:
            look, ends["data_undirected"] = look._replace(hollow=True), ""
            notes.append(_EITHER_WAY)
        group = add(page, "g", None, class_=f"arc {kind}", **ends)
        add(group, "title", ", ".join([f"{parent} → {child}", *notes]))
        draw_arc(group, route, look)
    for variable, (name, states) in enumerate(boxes):
        draw_box(page, variable, name, states, layout.corners[variable])

    key = _key_entries(kinds if reference else None, strengths)
    if loose:
        key[_EITHER_WAY] = LOOKS["plain"]._replace(hollow=True)
    width = max(layout.width, _draw_key(page, key, layout.height + _KEY_HEIGHT - 8)) + 2 * _MARGIN
    height = layout.height + (_KEY_HEIGHT if key else 0) + 2 * _MARGIN
    size = {"width": number(width), "height": number(height)}
    page.set("transform", f"translate({_MARGIN:g} {_MARGIN:g})")
    paper.attrib |= size
    svg.attrib |= size | {"viewBox": f"0 0 {size['width']} {size['height']}"}
    return tostring(svg, encoding="unicode")


def _arc_kinds(network: Network, reference: GraphLike | None) -> dict[Arc, str]:
    kinds = dict.fromkeys(network.arcs, "plain")
    if reference is not None:
        comparison = compare(network, reference)
        kinds |= dict.fromkeys(comparison.added, "added")
        kinds |= dict.fromkeys(comparison.missing, "missing")
        kinds |= dict.fromkeys(comparison.reversed, "reversed")
    return kinds


def _with_arcs(network: Network, arcs: list[Arc]) -> Graph:
    """The graph with more arcs, each turned round if it would close a cycle."""
    graph = list(network.graph)
    for arc in arcs:
        parent, child = map(network.index, arc)
        if child in ancestors(tuple(graph), [parent]):
            parent, child = child, parent
        graph[child] += (parent,)
    return tuple(graph)


def _key_entries(
    kinds: Mapping[Arc, str] | None, strengths: Mapping[Arc, float] | None
) -> dict[str, Look]:
    entries: dict[str, Look] = {}
    if kinds is not None:
        counts = Counter(kinds.values())
        entries |= {f"{counts[kind]} {kind}": look for kind, look in LOOKS.items() if look.badge}
    if strengths:
        for strength in (0.5, 1.0):
            look = LOOKS["plain"]._replace(width=strength_width(strength))
            entries[f"strength {strength:g}"] = look
    return entries


def _draw_key(page: Element, entries: Mapping[str, Look], y: float) -> float:
    """Returns its width."""
    x = 0.0
    for label, look in entries.items():
        entry = add(page, "g", class_="key")
        draw_line(entry, f"M{number(x)},{number(y)}h{_KEY_LINE:g}", look)
        if look.hollow:
            tip = x + _KEY_LINE
            draw_head(
                entry, [Point(tip, y), Point(tip - 7, y - 3.5), Point(tip - 7, y + 3.5)], look
            )
        draw_badge(entry, Point(x + _KEY_LINE / 2, y), look)
        add(entry, "text", label, x=x + _KEY_LINE + 6, y=y + 4)
        x += _KEY_LINE + text_width(label, _FONT_SIZE) + 24
    return x
