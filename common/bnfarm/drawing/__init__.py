"""One drawing of a network, for files, notebooks, the viewer and the dashboard."""

from bnfarm.drawing.svg import network_svg

__all__ = ["network_svg"]
