"""The JSON files of keel-bench, read and merged into one run for each device and size."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BACKENDS = {"cuda": "CUDA", "opencl": "OpenCL", "cpu": "CPU", "interpreter": "Interpreter"}
NAMES = {
    "cub": "CUB",
    "thrust": "Thrust",
    "cusparse": "cuSPARSE",
    "pinned": "pinned copy",
    "torch": "PyTorch",
    "jax": "JAX",
    "openmp": "OpenMP",
    "keel": "Keel",
    "keel-cuda": "Keel on CUDA",
    "cuda": "CUDA",
}


@dataclass(frozen=True)
class Mean:
    """A group of ratios whose geometric mean has an aim of its own."""

    name: str
    aim: float


@dataclass(frozen=True)
class Comparison:
    peers: dict[str, float | None]  # Seconds, or None for a peer that was absent or failed.
    ratio: float | None  # The fastest peer's time over Keel's.
    aim: float | None
    mean: Mean | None

    @property
    def fastest(self) -> str:
        return min(self.peers, key=lambda name: self.peers[name] or float("inf"))

    @property
    def is_with_keel(self) -> bool:
        """On another workload or back end, or with a strategy forced."""
        return self.fastest.startswith("Keel") or "=" in self.fastest

    @property
    def falls_short(self) -> bool:
        return self.ratio is not None and self.ratio < (self.aim or 0)


@dataclass(frozen=True)
class Row:
    section: str  # What comes before a colon in the workload's name, such as "latency".
    name: str
    seconds: float | None
    most_seconds: float | None
    comparisons: list[Comparison]
    copy_share: float | None
    peak_bytes: float | None
    limit_bytes: float | None
    errors: list[str]

    @property
    def label(self) -> str:
        """A name that needs no heading above it."""
        return f"copy {self.name}" if self.section == "copy" else self.name


@dataclass
class Run:
    backend: str
    device: str
    log2_size: int
    copy_bytes_per_second: float = 0
    versions: dict[str, str] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return BACKENDS.get(self.backend, self.backend)

    @property
    def software(self) -> str:
        return ", ".join(f"{NAMES.get(name, name)} {v}" for name, v in self.versions.items())

    def section(self, name: str) -> list[Row]:
        return [row for row in self.rows.values() if row.section == name]

    def means(self) -> list[tuple[Mean, float, int]]:
        """Each geometric mean, and how many ratios it is over."""
        groups: dict[Mean, list[float]] = {}
        for row in self.rows.values():
            for comparison in row.comparisons:
                if comparison.mean and comparison.ratio:
                    groups.setdefault(comparison.mean, []).append(comparison.ratio)
        return [(mean, statistics.geometric_mean(xs), len(xs)) for mean, xs in groups.items()]


def ratio_text(ratio: float, aim: float | None = None) -> str:
    """Two decimals, or more where so few would hide that a ratio is short of its aim."""
    decimals = 2 if ratio >= 0.1 else 3
    while aim is not None and ratio < aim <= round(ratio, decimals):
        decimals += 1
    return f"{ratio:.{decimals}f}"


def read_comparison(saved: dict[str, Any]) -> Comparison:
    peers = {NAMES.get(name, name): seconds for name, seconds in saved["peer_seconds"].items()}
    mean = saved["mean"] and Mean(saved["mean"]["name"], saved["mean"]["required_ratio"])
    return Comparison(peers, saved["ratio"], saved["required_ratio"], mean)


def read_row(saved: dict[str, Any]) -> Row:
    section, _, name = saved["workload"].rpartition(": ")
    return Row(
        section,
        name,
        saved["keel_seconds"],
        saved["required_seconds"],
        [read_comparison(comparison) for comparison in saved["comparisons"]],
        saved["copy_share"],
        saved["peak_bytes"],
        saved["limit_bytes"],
        saved["errors"],
    )


def load(paths: Iterable[Path]) -> list[Run]:
    """A row replaces the same row of an earlier file, whole, so each ratio is still of one run."""
    runs: dict[tuple[str, str, int], Run] = {}
    for path in paths:
        try:
            saved = json.loads(path.read_text())
            key = saved["device"].partition(":")[0], saved["device_name"], saved["log2_size"]
            run = runs.setdefault(key, Run(*key))
            run.copy_bytes_per_second = saved["copy_bytes_per_second"]
            run.versions |= saved["versions"]
            run.rows |= {row["workload"]: read_row(row) for row in saved["rows"]}
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path}: not a result of this keel-bench: {error!r}") from error
    return list(runs.values())
