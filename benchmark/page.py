"""Write the figures of the suite into the performance page and the README, and draw the page's plot."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .rounds import ROOT, BenchmarkError
from .suite import results
from .suite.experiments import EXPERIMENTS
from .suite.headline import headline
from .suite.plots import draw_sizes
from .suite.results import Measured

PUBLISHED = ROOT / "benchmark" / "results.json"
PAGES = ROOT / "docs" / "performance.md", ROOT / "README.md"
_BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _machines(measured: dict[str, Measured]) -> Iterator[str]:
    form = "{cores} cores of {processor} with {memory_gib} GiB, {system}, Python {python}, NumPy {numpy} and {compiler}"
    groups: dict[str, list[str]] = {}
    for name, each in measured.items():
        groups.setdefault(f"Measured on {each.date}, on {form.format(**each.machine)}", []).append(name)
    for text, names in groups.items():
        yield f"{text}." if len(groups) == 1 else f"{text}: {', '.join(names)}."


def filled(text: str, measured: dict[str, Measured]) -> str:
    """`text`, with the tables of each ``<!-- figures: NAME -->`` up to its ``<!-- end -->`` made anew."""

    def block(match: re.Match[str]) -> str:
        start, name, end = match.groups()
        if name == "machine":
            body = "\n\n".join(_machines(measured))
        elif name == "headline":
            body = headline(measured)
        elif name in measured and name in EXPERIMENTS:
            body = EXPERIMENTS[name].report(measured[name])
        else:
            raise BenchmarkError(f"The page shows the experiment {name!r}, of which there are no figures.")
        return f"{start}{body}\n{end}"

    return _BLOCK.sub(block, text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmark.page", description=__doc__)
    about = "a run of the suite, whose experiments replace those in benchmark/results.json"
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help=about)
    file = parser.parse_args().file
    try:
        found = (results.load(PUBLISHED) if PUBLISHED.exists() else {}) | (results.load(file) if file else {})
        measured = {name: found[name] for name in EXPERIMENTS if name in found}
        texts = {page: filled(page.read_text(encoding="utf-8"), measured) for page in PAGES}
        results.save(PUBLISHED, measured)
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 1
    for page, text in texts.items():
        page.write_text(text, encoding="utf-8")
    draw_sizes(measured["sizes"], ROOT / "docs" / "sizes.png")
    return 0


if __name__ == "__main__":
    sys.exit(main())
