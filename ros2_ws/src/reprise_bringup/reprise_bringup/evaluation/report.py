"""One self-contained page about one trial."""

from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from reprise_bringup.evaluation.diary import Diary
from reprise_bringup.evaluation.photos import posed, studio
from reprise_bringup.evaluation.trials import Trial
from reprise_bringup.pages import encoded, inline, inline_image, write_page
from reprise_io.images import write_photo
from reprise_io.panels import PANELS, first_move
from torobo_bridge.sim.camera import Camera, View

SPECTATOR = View(distance=2, azimuth=38, elevation=22, aim=(0.33, -0.05, 0.36), span=1.25, width=480, height=400)
FRAME_MS = 60
MOST_FRAMES = 240


def write_report(folder: Path, trial: Trial, diary: Diary) -> Path:
    """Write report.html, with the goal, the start and the animation beside it as files."""
    write_photo(folder / "goal.png", trial.goal)
    looks = sorted(diary.frames)
    if looks:
        write_photo(folder / "start.png", diary.frames[looks[0]])
    (folder / "run.gif").write_bytes(animation := _animation(trial))
    moves = []
    for stamp, plan in sorted(diary.plans.items()):
        happened = next((diary.frames[look] for look in looks if look > stamp), None)
        panels = dict(zip(PANELS, first_move(plan, trial.goal.shape), strict=True))
        if happened is not None:
            panels["What happened"] = happened
        moves.append({title: inline_image(panel) for title, panel in panels.items()})

    errors = [(times, 1000 * studio().arm.tool_distance(wanted, actual)) for times, wanted, actual in diary.tracking()]
    write_page(
        folder / "report.html",
        "report.html",
        trial=trial,
        goal=inline_image(trial.goal),
        animation=inline("image/gif", animation),
        moves=moves,
        tracking=errors and _plot(errors),
        rms=errors and np.sqrt(np.mean(np.concatenate([error for _, error in errors]) ** 2)),
    )
    return folder / "report.html"


def _animation(trial: Trial) -> bytes:
    """The run as a spectator would see it, with the goal photo in a corner."""
    camera, frames, film = Camera(SPECTATOR), [], trial.end.film
    world, inset = posed(trial.task.scene), Image.fromarray(trial.goal).reduce(2)
    for snapshot in film[:: 1 + len(film) // MOST_FRAMES]:
        world.restore(snapshot)
        frames.append(Image.fromarray(camera.photo(world.solids())))
        frames[-1].paste(inset, (8, 8))
    # With one palette for all frames, each stores only what changed.
    both = Image.fromarray(np.vstack([np.array(frames[0]), np.array(frames[-1])]))
    palette = both.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    return encoded(first, "GIF", save_all=True, append_images=rest, duration=FRAME_MS, loop=0)


def _plot(errors: list[tuple[np.ndarray, np.ndarray]]) -> str:
    figure = Figure(figsize=(11, 2.4), layout="constrained")
    axes = figure.subplots()
    for times, error in errors:
        axes.plot(times, error, linewidth=1)
    axes.set(xlabel="simulated time, s", ylabel="tool error, mm", ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(svg := BytesIO(), format="svg")
    return inline("image/svg+xml", svg.getvalue())
