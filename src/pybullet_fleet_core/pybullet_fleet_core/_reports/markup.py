"""HTML and SVG that are built from elements, so that all text is escaped on its way in."""

import html
from collections.abc import Iterable, Sequence

from .words import printable


class Markup(str):
    """What is HTML already. Any other string is text."""


def element(name: str, /, *content: str, **attributes: str | float) -> Markup:
    """An element. In the name of an attribute `_` stands for `-`, and one at its end is dropped."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value) if isinstance(value, str) else f"{value:.5g}"}"'
        for key, value in attributes.items()
    )
    inner = "".join(part if isinstance(part, Markup) else _escaped(part) for part in content)
    return Markup(f"<{name}{written}>{inner}</{name}>")


def picture(label: str, width: float, height: float, *content: str) -> Markup:
    return element("svg", *content, viewBox=f"0 0 {width:.0f} {height:.0f}", role="img", aria_label=label)


def legend(entries: Iterable[tuple[str, str]], shape: str = "") -> Markup:
    """A key to colours, from pairs of a colour and its meaning."""
    keys = [element("span", element("i", style=f"background:{color}"), meaning) for color, meaning in entries]
    return element("div", *keys, class_=f"legend {shape}".strip())


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> Markup:
    """A table whose first `words` columns hold words, and the others figures."""

    def row(kind: str, cells: Sequence[str]) -> Markup:
        left = (element(kind, cell, class_="words") for cell in cells[:words])
        return element("tr", *left, *(element(kind, cell) for cell in cells[words:]))

    body = element("tbody", *(row("td", cells) for cells in rows))
    return element("div", element("table", element("thead", row("th", heads)), body), class_="scroll")


def _escaped(text: str) -> str:
    return html.escape(printable(text))
