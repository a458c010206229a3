"""The results as the Markdown tables of docs/performance.md. A missed aim is in bold."""

from collections.abc import Iterator

from results import Comparison, Row, Run, ratio_text

SECTIONS = {
    "": "",
    "cliff": "Awkward sizes",
    "scale": "Ten times the size",
    "named": "Products, transforms and selection",
    "other": "Other programs",
    "copy": "Copies to and from the host",
    "latency": "Latency",
}
COLUMNS = {
    "Workload": "---",
    "Keel, ms": "---:",
    "Peer": "---",
    "Peer, ms": "---:",
    "Ratio": "---:",
    "Aim": "---:",
    "Other peers, ms": "---",
    "Share of copy bandwidth": "---:",
}


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return "not run"
    return f"{1e3 * seconds:.{4 if seconds < 1e-4 else 3 if seconds < 0.1 else 1}f}"


def bold_if(is_missed: bool, text: str) -> str:
    return f"**{text}**" if is_missed else text


def peer_cells(comparison: Comparison) -> list[str]:
    peer, ratio, aim = comparison.fastest, comparison.ratio, comparison.aim
    others = (f"{name} {milliseconds(t)}" for name, t in comparison.peers.items() if name != peer)
    return [
        f"`{peer}`" if "=" in peer else peer,
        milliseconds(comparison.peers[peer]),
        bold_if(comparison.falls_short, ratio_text(ratio, aim)) if ratio else "",
        f"{aim:.3g}" if aim else "",
        ", ".join(others),
    ]


def lines_of(row: Row) -> Iterator[list[str]]:
    """One for each comparison. Only the first has the row's own cells."""
    limit = row.most_seconds
    is_late = limit is not None and (row.seconds or 0) > limit
    own = [row.name, bold_if(is_late, milliseconds(row.seconds))]
    share = f"{row.copy_share:.0%}" if row.copy_share else ""
    alone = ["", "", "", f"{1e3 * limit:g} ms" if limit else "", ""]
    for cells in [peer_cells(comparison) for comparison in row.comparisons] or [alone]:
        yield [*own, *cells, share]
        own, share = ["", ""], ""


def table(rows: list[Row]) -> str:
    """Empty columns are left out."""
    lines = [line for row in rows for line in lines_of(row)]
    kept = [k for k in range(len(COLUMNS)) if any(line[k] for line in lines)]
    head, *body = (" | ".join(line[k] for k in kept) for line in [list(COLUMNS), *lines])
    rule = "|".join(list(COLUMNS.values())[k] for k in kept)
    return "\n".join([f"| {head} |", f"|{rule}|", *(f"| {line} |" for line in body)])


def notes(rows: list[Row]) -> Iterator[str]:
    for row in rows:
        for error in row.errors:
            yield f"- **Failed**, {row.name}: {error.splitlines()[0]}"
        if row.peak_bytes and row.limit_bytes and row.peak_bytes > row.limit_bytes:
            peak, limit = row.peak_bytes / 2**20, row.limit_bytes / 2**20
            yield f"- Memory, {row.name}: **{peak:.0f} MiB**, where the aim is {limit:.0f}."


def paragraphs(run: Run) -> Iterator[str]:
    yield f"## {run.title}"
    yield (
        f"{run.device}, 2^{run.log2_size} elements. A plain copy moves "
        f"{run.copy_bytes_per_second / 1e9:.0f} GB/s. Versions: {run.software}."
    )
    for mean, value, count in run.means():
        text = bold_if(value < mean.aim, ratio_text(value, mean.aim))
        yield f"The geometric mean of {count} {mean.name} is {text}, where the aim is {mean.aim:g}."
    for section, heading in SECTIONS.items():
        if rows := run.section(section):
            yield f"### {heading}" if heading else ""
            yield table(rows)
            yield "\n".join(notes(rows))


def markdown(runs: list[Run]) -> str:
    return "\n\n".join(text for run in runs for text in paragraphs(run) if text)
