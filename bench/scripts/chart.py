#!/usr/bin/env python3
"""Draws measured ratios as an SVG that is legible on a light or a dark page.

The input is the JSON of `weft bench`, or any JSON with a "machine" and a list of "results", each with a "name", a
"ratio" and perhaps a "class".
"""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

WIDTH, MARGIN, GUTTER, TOP, LINE = 840, 20, 36, 96, 19
PANEL = (WIDTH - 2 * MARGIN - GUTTER) / 2
NAME, NUMBER = 140, 40  # widths before and after the bars
LONGEST_NAME = 20

# The chart paints its own background, because a page's theme need not be the system's.
STYLE = """
svg { --page: #fff; --text: #1c1d1f; --quiet: #5f6368; --line: #dfdfda; --faster: #1f66c9; --slower: #c2570c; }
@media (prefers-color-scheme: dark) {
  svg { --page: #15181d; --text: #ececee; --quiet: #a3a8b0; --line: #34373d; --faster: #69a7ff; --slower: #ffa45c; }
}
text { font: 12px system-ui, sans-serif; fill: var(--text, #000); }
.page { fill: var(--page, #fff); }
.title { font-size: 17px; font-weight: 600; }
.heading { font-weight: 600; }
.quiet, .tick { fill: var(--quiet, #555); }
.tick { text-anchor: middle; }
.grid { stroke: var(--line, #ddd); }
.even { stroke: var(--quiet, #555); }
.faster { fill: var(--faster, #16c); }
.slower { fill: var(--slower, #c51); }
"""


@dataclass
class Row:
    label: str
    ratio: float
    is_heading: bool = False


@dataclass
class Scale:
    """Logarithmic, so that twice as fast and twice as slow look alike."""

    low: float
    high: float

    def x(self, ratio: float) -> float:
        return NAME + (PANEL - NAME - NUMBER) * math.log(ratio / self.low) / math.log(self.high / self.low)

    def ticks(self) -> list[float]:
        base = 2 if self.high / self.low > 3 else 1.25
        steps = range(math.ceil(math.log(self.low, base)), math.floor(math.log(self.high, base)) + 1)
        return [round(base**step, 2) for step in steps]


def text(x: float, y: float, words: str, style: str = "") -> str:
    printable = "".join(c if c.isprintable() else "\ufffd" for c in words)
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}">{escape(printable)}</text>'


def draw_row(row: Row, y: float, scale: Scale) -> list[str]:
    if row.is_heading:
        return [text(0, y, row.label, "heading"), text(scale.x(1) + 5, y, f"geomean {row.ratio:.2f}", "heading")]
    label = row.label if len(row.label) <= LONGEST_NAME else "\u2026" + row.label[1 - LONGEST_NAME :]
    left, right = sorted((scale.x(1), scale.x(row.ratio)))
    style = "faster" if row.ratio >= 1 else "slower"
    return [
        text(0, y, label, "quiet"),
        f'<rect x="{left:.1f}" y="{y - 10:.1f}" width="{max(right - left, 1):.1f}" height="12" class="{style}"/>',
        text(right + 5, y, f"{row.ratio:.2f}"),
    ]


def draw_panel(rows: list[Row], left: float, scale: Scale) -> list[str]:
    parts = [f'<g transform="translate({left} {TOP})">']
    for tick in scale.ticks():
        x, style = scale.x(tick), "even" if tick == 1 else "grid"
        parts.append(text(x, -14, f"{tick:g}\u00d7", "tick"))
        parts.append(f'<path d="M{x:.1f} -8V{len(rows) * LINE}" class="{style}"/>')
    for line, row in enumerate(rows):
        parts += draw_row(row, line * LINE + 12, scale)
    return [*parts, "</g>"]


def arrange(classes: dict[str, list[Row]]) -> tuple[list[Row], list[Row]]:
    """Two panels, as even as a cut between classes allows. A single class is cut in the middle."""
    rows: list[Row] = []
    for name, members in classes.items():
        if len(classes) > 1:
            rows.append(Row(name, geometric_mean(row.ratio for row in members), is_heading=True))
        rows += sorted(members, key=lambda row: -row.ratio)
    cuts = [line for line, row in enumerate(rows) if row.is_heading and line] or [(len(rows) + 1) // 2]
    cut = min(cuts, key=lambda line: abs(2 * line - len(rows)))
    return rows[:cut], rows[cut:]


def draw(classes: dict[str, list[Row]], title: str, machine: str) -> str:
    ratios = [row.ratio for members in classes.values() for row in members]
    scale = Scale(min(*ratios, 1), max(*ratios, 1.3))
    panels = arrange(classes)
    height = TOP + max(map(len, panels)) * LINE + MARGIN
    summary = f"{machine}. Geomean {geometric_mean(ratios):.2f} over {len(ratios)} matrices, worst {min(ratios):.2f}."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}" role="img">',
        f"<style>{STYLE}</style>",
        f'<rect width="{WIDTH}" height="{height}" rx="8" class="page"/>',
        text(MARGIN, 32, title, "title"),
        text(MARGIN, 52, summary, "quiet"),
    ]
    for column, rows in enumerate(panels):
        parts += draw_panel(rows, MARGIN + column * (PANEL + GUTTER), scale) if rows else []
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("--title", default="Speed of y = A x, relative to the fastest peer")
    args = parser.parse_args()
    report = json.loads(args.json.read_text(encoding="utf-8"))
    classes: dict[str, list[Row]] = {}
    for result in report["results"]:
        if result.get("faults"):
            sys.exit(f"{result['name']} has faults, so its time means nothing")
        if result.get("ratio"):
            classes.setdefault(result.get("class", ""), []).append(Row(result["name"], result["ratio"]))
    if not classes:
        sys.exit(f"{args.json} has no ratios")
    machine = report.get("machine") or f"{report['device']['name']}, {report['peers']}"
    sys.stdout.buffer.write(f"{draw(classes, args.title, machine)}\n".encode())


if __name__ == "__main__":
    main()
