"""The courses of the networks that see and imagine."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, grid_sample, smooth_l1_loss

from visual_attention.precision import half_precision
from vwm_planner.learning.augment import (
    degraded,
    jitter,
    palettes,
    patches,
    recoloured,
    sometimes_mirrored,
    uniform,
)
from vwm_planner.learning.batches import Loss, chooser, draw, glimpses, table_colour, taught, tensor
from vwm_planner.learning.lessons import Lessons
from vwm_planner.learning.scenes import gather_scenes, shrunk
from vwm_planner.model import PlannerModel
from vwm_planner.networks import likeness, vision
from vwm_planner.networks.prior import coordinates
from vwm_planner.retina import THING


def imagination_error(model: PlannerModel, scenes: np.ndarray, moves: np.ndarray, vary: bool) -> Tensor:
    """Imagined less real pixels round both ends of each move. The last of `scenes` is the empty one."""
    palette, errors, carried = palettes(len(moves)) if vary else torch.eye(3), [], None
    for end in (0, 1):
        at, other = tensor(moves["at"][:, end]), tensor(moves["at"][:, 1 - end])
        look = at + vary * jitter(len(at), 0.8)
        frames = np.concatenate([moves["frame"], moves["frame"] + 1, np.full(len(at), -1)])
        cut, local = patches(scenes, frames, look.repeat(3, 1), vision.FOVEA, table_colour(model.retina))
        before, after, empty = (recoloured(part, palette) for part in model.retina.signal(cut).chunk(3))
        local = local[: len(at)]
        if carried is None:
            imagined, carried = model.vision.lift(before, local, empty)
        else:
            imagined = model.vision.put(before, local, carried, empty)
        # What changed at the move's other end is not this step's doing.
        x, y = (torch.arange(n) - (local + other - look)[:, k, None] for k, n in enumerate(before.shape[:1:-1]))
        errors.append((imagined - after) * (x[:, None, None] ** 2 + y[:, None, :, None] ** 2 > THING**2))
    return torch.cat(errors)


def apart(moves: np.ndarray) -> np.ndarray:
    """The moves whose two ends do not overlap in the image."""
    return moves[np.linalg.norm(moves["at"][:, 0] - moves["at"][:, 1], axis=1) > 1.5 * THING]


def vision_course(model: PlannerModel, lessons: Lessons) -> Loss:
    scenes = np.array([*map(shrunk, lessons.frames), shrunk(model.retina.empty_table)])
    moves = apart(taught(lessons.moves))

    def loss() -> Tensor:
        error = imagination_error(model, scenes, draw(moves, 24), vary=True)
        return smooth_l1_loss(error, torch.zeros_like(error), beta=0.05)

    return loss


def prior_course(model: PlannerModel, lessons: Lessons) -> Loss:
    scenes = gather_scenes(model, lessons)
    count, weights = 12, scenes.weights

    def loss() -> Tensor:
        batch = scenes.take(torch.multinomial(weights, count, replacement=True).numpy())
        images = model.retina.signal(batch.images)
        size = torch.tensor(images.shape[:1:-1])
        mirror = torch.stack([torch.randn(count).sign(), torch.ones(count)], 1)
        zoom, shift = mirror * uniform(0.94, 1.06, count, 1), uniform(-4, 4, count, 2)
        grid = (
            coordinates(images.shape) * (1 - 1 / size)[:, None, None] * zoom[..., None, None]
            + (2 * shift / size)[..., None, None]
        )
        layers = torch.cat([images, tensor(batch.known)[:, None]], 1)
        images, known = grid_sample(layers, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False).split(
            3, 1
        )
        images = degraded(recoloured(images, palettes(count)))
        with half_precision:
            heat = model.prior(images, grid)

        def likelihood(log_heat: Tensor, points: np.ndarray) -> Tensor:
            """Summed over the points that are there, each blurred by a pixel."""
            at = (tensor(points) - (size - 1) / 2 - shift[:, None]) / zoom[:, None] + (size - 1) / 2
            x, y = (
                (-((torch.arange(int(n)) - at[..., k, None].nan_to_num()) ** 2)).softmax(2) for k, n in enumerate(size)
            )
            return (((y @ log_heat) * x).sum(2) * ~at[..., 0].isnan()).sum()

        # Things are a Poisson process; picks and places are one draw each from their heatmap.
        things = (known[:, 0] * heat.things.clamp(max=8).exp()).sum() - likelihood(
            known[:, 0] * heat.things, batch.things
        )
        return (things - likelihood(heat.pick, batch.picks) - likelihood(heat.place, batch.places) / 2) / count

    return loss


def likeness_course(model: PlannerModel, lessons: Lessons) -> Loss:
    sights = taught(lessons.sights)
    any_in_frame = chooser(sights, "frame")
    any_sight_of = chooser(sights[np.argsort(sights["object"], kind="stable")], "object")
    count = 24

    def loss() -> Tensor:
        # Two objects of one frame, then both again at other times, all in one palette.
        one = draw(sights, count)
        first = np.append(one, any_in_frame(one["frame"]))
        both = np.append(first, any_sight_of(first["object"]))
        view = glimpses(
            model.retina, lessons.frames, both["frame"], tensor(both["at"]) + jitter(len(both), 0.6), likeness.FOVEA
        )
        view = sometimes_mirrored(view)
        odds = model.likeness.odds(
            *model.likeness(degraded(recoloured(view, palettes(count).repeat(4, 1, 1)))).chunk(2)
        )
        objects, group = tensor(first["object"]), torch.arange(2 * count) % count
        alike = objects[:, None] == objects
        same = alike & (group[:, None] == group)
        # Huber-like in the distance: a mislabelled pair must not swamp the rest.
        errors = binary_cross_entropy_with_logits(odds, same.float(), reduction="none").log1p()
        return errors[same].mean() + 3 * errors[~alike].mean()

    return loss
