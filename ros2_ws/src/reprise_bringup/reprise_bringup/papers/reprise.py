"""The experiments of Butz et al.: one network flies three vehicles to targets, and is never told which it has."""

from typing import Annotated

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field

from reprise_bringup.papers.findings import Findings, means
from reprise_controller import Controller, ControllerModel, TrainingSettings, Tuning, fit
from reprise_controller.vehicles import VEHICLES, Flight, babble, fly_to
from reprise_io.progress import progress_bars
from reprise_io.settings import Settings
from reprise_io.workers import in_parallel

SPELL, SPELLS = 205, 1500
"""In training, the vehicle changes every `SPELL` ticks."""
PROMPT = 5
"""Within how many ticks of a change of vehicle a boundary counts as found."""

PUBLISHED = {
    "final": 0.006,
    "mean": 0.072,
    "given_final": 0.006,
    "given_mean": 0.060,
    "no_state_final": 0.024,
    "no_state_mean": 0.090,
    "emergent_final": 0.0027,
    "emergent_no_context_final": 0.0998,
}


class Experiment(Settings):
    networks: Annotated[int, Field(ge=1, le=100)] = 10
    targets: Annotated[int, Field(ge=6, le=1000)] = 50
    training: TrainingSettings = TrainingSettings()


def train(settings: TrainingSettings, seed: int, labelled: bool) -> ControllerModel:
    vehicles = np.repeat(np.arange(SPELLS) % len(VEHICLES), SPELL)
    states, commands = babble(np.random.default_rng(seed), vehicles)
    return fit(states, commands, vehicles if labelled else None, settings=settings, seed=seed)


def any_targets(seed: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 1]).uniform([-0.75, 0.25], [0.75, 1.75], (count, 2))


def run_experiment(experiment: Experiment, seed: int) -> Findings:
    """All networks fly to the same targets. Figures are means over the networks."""
    targets = any_targets(seed, experiment.targets)
    jobs = [(experiment.training, 1000 * seed + network, targets) for network in range(experiment.networks)]
    with progress_bars() as bars:
        done = sorted(bars.track(in_parallel(_run_network, jobs), len(jobs), description="Networks"))
    _, networks, flights, curves = zip(*done, strict=True)
    details = {"networks": networks, "curves": curves}
    return Findings(means(networks), PUBLISHED, details, {"contexts": _plot_contexts(*flights[0])})


def _run_network(
    settings: TrainingSettings, seed: int, targets: np.ndarray
) -> tuple[int, dict[str, float], tuple[Flight, Flight], list[tuple[float, ...]]]:
    labelled, emergent = train(settings, seed, True), train(settings, seed, False)
    flights = {
        "": fly_to(Controller(labelled), targets),
        "given_": fly_to(Controller(labelled), targets, told=True),
        "no_state_": fly_to(Controller(labelled, Tuning(state_rate=0)), targets),
        "no_context_": fly_to(Controller(labelled, Tuning(context_rate=0)), targets),
        "emergent_": fly_to(Controller(emergent), targets),
        "emergent_no_context_": fly_to(Controller(emergent, Tuning(context_rate=0)), targets),
    }
    found: dict[str, float] = {}
    for name, flight in flights.items():
        found |= {f"{name}final": flight.distances[:, -1].mean(), f"{name}mean": flight.distances.mean()}
    flight = flights[""]
    found["identified"] = np.mean(flight.contexts[:, -1].argmax(1) == flight.vehicles)
    # A run of surprising ticks is one boundary. The first target follows no change.
    begins = (np.diff(flight.boundaries.ravel().astype(int), prepend=0) > 0).reshape(flight.boundaries.shape)[1:]
    hits = begins[:, :PROMPT].any(1)
    found |= {"boundary_recall": hits.mean(), "boundary_precision": hits.sum() / max(1, begins.sum())}
    return seed, found, (flight, flights["emergent_"]), [labelled.card.curve, emergent.card.curve]


def _plot_contexts(*flights: Flight) -> Figure:
    """The context at each target, on its two principal axes."""
    figure = Figure((9, 4), layout="constrained")
    for axes, flight, title in zip(figure.subplots(1, 2), flights, ("Trained with labels", "Emergent"), strict=True):
        contexts = flight.contexts[:, -1] - flight.contexts[:, -1].mean(0)
        flat = np.pad(contexts @ np.linalg.svd(contexts)[2][:2].T, ((0, 0), (0, 1)))
        for vehicle, name in enumerate(VEHICLES):
            axes.scatter(*flat[flight.vehicles == vehicle, :2].T, label=name, alpha=0.7)
        axes.set(title=title, xlabel="context, first principal axis", ylabel="second")
    axes.legend()
    return figure
