"""A picture of a plan, for people."""

import cv2
import numpy as np
from torch import Tensor

from reprise_io.images import Rgb, resized
from reprise_io.panels import PANEL_WIDTH, panel_height
from vwm_planner.cell import CellModel
from vwm_planner.plans import Plan
from vwm_planner.retina import THING

PICK, PLACE = (255, 255, 255), (255, 214, 10)


def draw_plan(model: CellModel, plan: Plan) -> Rgb:
    """A row of `reprise_io.panels.PANELS` for each move. The pick is ringed in white, and the place in yellow."""
    retina, frame_width = model.retina, model.card.cell.image_size[0]
    left, top, width, height = retina.crop
    size = PANEL_WIDTH, panel_height(model.card.cell.image_size[::-1])

    def in_view(signal: Tensor) -> Rgb:
        """The crop, back in the empty view that it was cut from."""
        crop, view = resized(retina.picture(signal[0]), width, height), retina.background.copy()
        shift = np.array([[1.0, 0, left], [0, 1, top]])
        cv2.warpAffine(crop, shift, view.shape[1::-1], view, cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
        return resized(view, *size)

    rows, before = [], in_view(plan.seen)
    for move in plan.moves:
        for at, colour in ((move.pick, PICK), (move.place, PLACE)):
            centre = [round(pixels * PANEL_WIDTH / frame_width) for pixels in at]
            cv2.circle(
                before, centre, 3 * THING * PANEL_WIDTH // (2 * retina.background.shape[1]), colour, 1, cv2.LINE_AA
            )
        carried, side = np.full_like(before, retina.table.flatten().numpy()), min(size)
        carried[:side, (PANEL_WIDTH - side) // 2 :][:, :side] = resized(
            retina.picture(move.memories.carried[0]), side, side
        )
        rows.append(np.hstack([before, in_view(move.memories.lifted), carried, before := in_view(move.memories.after)]))
    return np.vstack(rows or [before])
