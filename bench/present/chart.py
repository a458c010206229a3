"""The results as bars that grow from a ratio of 1 on one logarithmic axis for all devices.

Twice as fast and twice as slow are thus bars of one length. Every ratio against other software is
drawn, but for those of latencies and of awkward sizes.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from results import Run, ratio_text

WIN, LOSS, INK, GRID = "#0072b2", "#d55e00", "#222222", "#dddddd"
AIM: dict[str, Any] = {"marker": "|", "markersize": 9, "color": INK, "linestyle": ""}
LINE_INCHES = 0.2
FRAME_LINES = 6  # The room that a panel's title and axis take.


@dataclass(frozen=True)
class Bar:
    label: str
    ratio: float | None
    aim: float | None


def bars_of(run: Run) -> list[Bar]:
    bars = [
        Bar(f"{row.label} · {comparison.fastest}", comparison.ratio, comparison.aim)
        for row in run.section("") + run.section("other") + run.section("copy")
        for comparison in row.comparisons
        if comparison.ratio or row.errors
        if not comparison.is_with_keel
    ]
    for mean, value, count in run.means():
        bars.append(Bar(f"geometric mean of {count} {mean.name}", value, mean.aim))
    return bars


def draw_panel(axes: Any, run: Run, bars: list[Bar], powers: range) -> None:
    for y, bar in enumerate(bars):
        if bar.ratio is None:
            axes.text(1.05, y, "failed", va="center", color=LOSS)
            continue
        wins = bar.ratio >= 1
        axes.barh(y, bar.ratio - 1, left=1, height=0.7, color=WIN if wins else LOSS)
        if bar.aim:
            axes.plot(bar.aim, y, **AIM)
        # The number stands beyond the mark of the aim where it would cover it.
        aim = bar.aim if bar.aim and 0.6 < bar.aim / bar.ratio < 1.6 else bar.ratio
        x = max(bar.ratio, aim) * 1.04 if wins else min(bar.ratio, aim) / 1.04
        text = ratio_text(bar.ratio, bar.aim or 1)
        axes.text(x, y, text, ha="left" if wins else "right", va="center")

    axes.set_xscale("log", base=2)
    axes.set_xlim(2.0 ** powers[0], 2.0 ** powers[-1])
    labels = [str(2**k) if k >= 0 else f"1/{2**-k}" for k in powers]
    axes.set_xticks([2.0**k for k in powers], labels)
    axes.set_xlabel(f"the peer's time / Keel's time\n{run.software}")
    axes.set_yticks(range(len(bars)), [bar.label for bar in bars])
    axes.set_ylim(len(bars) - 0.4, -0.6)
    axes.tick_params(length=0)
    axes.minorticks_off()
    axes.grid(axis="x", color=GRID)
    axes.set_axisbelow(True)
    axes.axvline(1, color=INK, linewidth=0.8)
    axes.spines[:].set_visible(False)
    title = f"{run.title}: {run.device}, 2^{run.log2_size} elements"
    axes.set_title(title, fontweight="bold")


def draw(runs: list[Run], path: Path) -> None:
    panels = [(run, bars) for run in runs if (bars := bars_of(run))]
    ends = [x for _, bars in panels for bar in bars for x in (bar.ratio, bar.aim) if x]
    if not ends:
        raise ValueError("no row has a ratio against other software, so there is nothing to draw")
    lowest, highest = math.log2(min(*ends, 1) / 1.5), math.log2(max(*ends, 1) * 1.5)
    powers = range(math.floor(lowest), math.ceil(highest) + 1)
    heights = [len(bars) for _, bars in panels]

    # A fixed salt and no date make the same results give the same file.
    with rc_context({"font.size": 8.5, "svg.hashsalt": "keel", "text.color": INK}):
        inches = LINE_INCHES * (sum(heights) + FRAME_LINES * len(panels))
        figure = Figure(figsize=(9, inches), layout="constrained")
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, (run, bars) in zip(grid[:, 0], panels, strict=True):
            draw_panel(axes, run, bars, powers)
        keys = [Patch(color=LOSS), Patch(color=WIN), Line2D([], [], **AIM)]
        names = ["the peer is faster", "Keel is faster", "aim"]
        figure.legend(keys, names, loc="outside upper right", ncols=3, frameon=False)
        figure.savefig(path, metadata={"Date": None})
