"""The box of a variable: its name and, in the viewer, a bar for each state."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from bnfarm.drawing.layout import Point, Size
from bnfarm.drawing.shapes import add, number, shortened, text_width

MOST_BARS = 12

_NAME_SIZE, _STATE_SIZE = 13.0, 12.0
_PADDING = 6.0
_NAME_HEIGHT, _HEADER_HEIGHT, _ROW_HEIGHT, _FOOT = 28.0, 19.0, 14.0, 2.0
_LEAST_WIDTH, _MOST_WIDTH = 56.0, 230.0
_VALUE_WIDTH = 44.0


def box_size(name: str, states: Sequence[str]) -> Size:
    """Without `states`, the box has the name alone."""
    needs = [text_width(state, _STATE_SIZE) + _VALUE_WIDTH for state in states[:MOST_BARS]]
    width = max(_LEAST_WIDTH, text_width(name, _NAME_SIZE), *needs) + 2 * _PADDING
    rows = min(len(states), MOST_BARS + 1)
    height = _HEADER_HEIGHT + rows * _ROW_HEIGHT + _FOOT if states else _NAME_HEIGHT
    return Size(min(width, _MOST_WIDTH), height)


def draw_box(page: Element, variable: int, name: str, states: Sequence[str], at: Point) -> None:
    width, height = box_size(name, states)
    place = f"translate({number(at.x)} {number(at.y)})"
    box = add(page, "g", class_="node", data_variable=str(variable), transform=place)
    add(box, "title", name)
    colours = {"fill": "#fff" if states else "#eef3fa", "stroke": "#8494a7"}
    add(box, "rect", None, class_="frame", width=width, height=height, rx=5, **colours)
    add(
        box,
        "text",
        shortened(name, _NAME_SIZE, width - 2 * _PADDING + 1),
        class_="name",
        x=width / 2,
        y=(_HEADER_HEIGHT if states else _NAME_HEIGHT) / 2 + 4.8,
        text_anchor="middle",
        font_size=_NAME_SIZE,
        font_weight="bold",
    )
    for index, state in enumerate(states[:MOST_BARS]):
        _draw_state(box, index, state, width)
    if len(states) > MOST_BARS:
        more = f"{len(states) - MOST_BARS} more"
        add(box, "text", more, x=_PADDING, y=height - _FOOT - 3, font_style="italic")


def _draw_state(box: Element, index: int, state: str, width: float) -> None:
    """The page that shows the drawing sets the length of the bar, and its value."""
    size = {"width": width - 6, "height": _ROW_HEIGHT - 1}
    place = f"translate(3 {number(_HEADER_HEIGHT + index * _ROW_HEIGHT)})"
    row = add(box, "g", class_="state", data_state=str(index), transform=place)
    add(row, "title", state)
    add(row, "rect", None, class_="track", fill="#f1f4f8", **size)
    add(row, "rect", None, class_="bar", fill="#a9cbf2", transform="scale(0 1)", **size)
    room = width - 2 * _PADDING - _VALUE_WIDTH + 1
    add(row, "text", shortened(state, _STATE_SIZE, room), x=3, y=10.8)
    add(row, "text", class_="value", x=width - 9, y=10.8, text_anchor="end")
