"""Names and figures as people read them."""

import re

# Control characters, which a terminal obeys, halves of surrogate pairs, which no encoding takes, and the marks that
# break a line or turn the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: str) -> str:
    """`text` on one line, with every character that would act instead of show written as an escape."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def figure(value: float) -> str:
    """Three significant digits, or all whole ones."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def span(seconds: float) -> str:
    """A length of time, in a unit that suits it."""
    if seconds < 180:
        return f"{figure(seconds)} s"
    return f"{figure(seconds / 60)} min" if seconds < 3600 else f"{figure(seconds / 3600)} h"


def length(metres: float) -> str:
    return f"{metres:,.0f} m" if metres < 1000 else f"{figure(metres / 1000)} km"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def some(names: tuple[str, ...], most: int = 6) -> str:
    """The first few of `names`, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def point(*coordinates: float) -> str:
    return f"({', '.join(f'{round(value, 1) + 0.0:.1f}' for value in coordinates)})"
