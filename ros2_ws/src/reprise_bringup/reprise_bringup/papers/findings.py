"""What a paper's experiment found, and its files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from reprise_io.settings import Settings


class Findings(NamedTuple):
    ours: dict[str, Any]
    paper: dict[str, Any]
    details: dict[str, Any]
    plots: dict[str, Figure]

    @property
    def figures(self) -> dict[str, Any]:
        return {"ours": self.ours, "paper": self.paper}

    def save(self, folder: Path, name: str, settings: Settings, seed: int) -> None:
        kept = self.figures | {"settings": settings.model_dump(), "seed": seed} | self.details
        (folder / f"{name}.json").write_text(json.dumps(kept, indent=1))
        for title, plot in self.plots.items():
            plot.savefig(folder / f"{title}.png")


def means(runs: Sequence[dict[str, float]]) -> dict[str, float]:
    return {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}
