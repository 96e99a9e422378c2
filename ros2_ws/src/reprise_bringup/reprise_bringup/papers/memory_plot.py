"""The paper's Figure 5: attention and both memories, over the steps of one planned episode."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.network import Episodes, Imagined

COLUMNS = 15


def draw_memories(model: EpisodeModel, plans: Imagined, truth: Episodes) -> Figure:
    """Of the first of a batch."""
    plan = Imagined(*(column[0] for column in plans))
    films = {"truth": truth.images[0, 1:], "plan": plan.images, "VWM-1": plan.scene, "VWM-2": plan.carried}
    rows = [*films.items()][: 2 + model.card.settings.memories]
    steps = np.linspace(1, len(plan.images) - 1, COLUMNS).round().astype(int)
    figure = Figure((COLUMNS, len(rows) + 0.3), layout="constrained")
    grid = figure.subplots(len(rows), COLUMNS, subplot_kw={"xticks": [], "yticks": []})
    for (row, column), axes in np.ndenumerate(grid):
        (name, film), step = rows[row], steps[column]
        axes.imshow(model.picture(film[step]), extent=(0, 1, 1, 0))
        axes.set(ylabel="" if column else name, title="" if row else step + 1)
        if name == "plan":
            side = float(plan.extent[step])
            left, top = (plan.focus[step] * (1 - side)).tolist()
            axes.add_patch(Rectangle((left, top), side, side, fill=False, color="red"))
    return figure
