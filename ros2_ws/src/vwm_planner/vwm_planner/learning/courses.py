"""What each network is taught: a course draws a batch from the lessons, and returns its loss."""

import itertools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, grid_sample, smooth_l1_loss

from visual_attention.fovea import Fovea
from vwm_planner.learning.augment import (
    blinkered,
    degraded,
    jitter,
    palettes,
    patches,
    recoloured,
    sometimes_mirrored,
    uniform,
)
from vwm_planner.learning.lessons import Lessons
from vwm_planner.learning.scenes import gather_scenes, shrunk
from vwm_planner.model import PlannerModel
from vwm_planner.networks import hand, likeness, vision
from vwm_planner.networks.prior import coordinates
from vwm_planner.retina import THING, Retina, to_sharp

Loss = Callable[[], Tensor]

# bfloat16 halves the time where the processor has it, and multiplies it where it has not.
_half_precision = torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.copy())


def glimpses(retina: Retina, frames: np.ndarray, which: np.ndarray, at: Tensor, fovea: Fovea) -> Tensor:
    """What a sharp fovea sees at scene fixations."""
    cut, local = patches(frames, which, to_sharp(at), fovea, _table(retina))
    return fovea.attend(retina.signal(cut), local)


def imagination_error(model: PlannerModel, scenes: np.ndarray, moves: np.ndarray, vary: bool) -> Tensor:
    """Imagined less real pixels round both ends of each move. The last of `scenes` is the empty one."""
    palette, errors, carried = palettes(len(moves)) if vary else torch.eye(3), [], None
    for end in (0, 1):
        at, other = tensor(moves["at"][:, end]), tensor(moves["at"][:, 1 - end])
        look = at + vary * jitter(len(at), 0.8)
        frames = np.concatenate([moves["frame"], moves["frame"] + 1, np.full(len(at), -1)])
        cut, local = patches(scenes, frames, look.repeat(3, 1), vision.FOVEA, _table(model.retina))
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
    moves = apart(_taught(lessons.moves))

    def loss() -> Tensor:
        error = imagination_error(model, scenes, _draw(moves, 24), vary=True)
        return smooth_l1_loss(error, torch.zeros_like(error), beta=0.05)

    return loss


def prior_course(model: PlannerModel, lessons: Lessons) -> Loss:
    scenes = gather_scenes(model, lessons)
    model.prior.opinionated = True  # The ablation only silences it, so all else is learned alike.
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
        with _half_precision:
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


def hand_course(model: PlannerModel, lessons: Lessons) -> Loss:
    sights, moves, network = _taught(lessons.sights), _taught(lessons.moves), model.hand
    # A long stay shows much the same thing in every frame, so its frames count for less.
    _, stay, lengths = np.unique(sights["stay"], return_inverse=True, return_counts=True)
    chances = torch.from_numpy(np.cumsum(lengths[stay] ** -0.5))
    ends = lessons.paths[~lessons.moves["held_out"]][:, 1, [0, -1]]
    by_object = lessons.moves[np.argsort(lessons.moves["object"], kind="stable")]
    any_move_of = _chooser(by_object, "object")

    def examples(grasps: int, releases: int) -> tuple[Tensor, ...]:
        seen = sights[torch.searchsorted(chances[:-1], chances[-1] * torch.rand(grasps, dtype=torch.double)).numpy()]
        # Played backwards, a move releases where it grasped, into the frame that followed it.
        move, end = (torch.randint(n, (releases,)).numpy() for n in (len(moves), 2))
        frames = np.append(seen["frame"], moves["frame"][move] + 1 - end)
        centre = tensor(np.vstack([seen["at"], moves["at"][move, end]]))
        pose = tensor(np.vstack([lessons.poses[seen["stay"]], ends[move, end]]))
        astray = jitter(len(frames), 1.3)
        view = glimpses(model.retina, lessons.frames, frames, centre + astray, hand.FOVEA)
        # Whatever is about to be picked is in full view.
        picked = any_move_of(np.append(seen["object"], moves["object"][move]))
        at = tensor(picked["at"][:, 0]) + jitter(len(frames), 0.3)
        carried = glimpses(model.retina, lessons.frames, picked["frame"], at, likeness.FOVEA)
        return view, carried, centre, astray, pose, torch.arange(len(frames)) < grasps

    # A glimpse costs more to cut out than to learn from, so each waits in a pool, and serves in a few palettes.
    pool = [torch.cat(column) for column in zip(*(examples(104, 24) for _ in range(32)), strict=True)]
    steps = itertools.count()

    def loss() -> Tensor:
        if next(steps) % 5 == 0:
            fresh = torch.randperm(len(pool[0]))[:64]
            for column, rows in zip(pool, examples(52, 12), strict=True):
                column[fresh] = rows
        batch = torch.randint(len(pool[0]), (64,))
        view, carried, centre, astray, pose, there = (column[batch] for column in pool)
        view, carried = (degraded(recoloured(images, palettes(len(batch)))) for images in (view, carried))
        side = torch.randn(len(batch)).sign()
        # Told exactly where it looks, the network would learn each scene by heart from its position.
        roughly = centre + THING / 2 * torch.randn_like(centre)
        with _half_precision:
            features, known = network.look(blinkered(view), roughly, side), network.know(sometimes_mirrored(carried))

        # Where a thing is, ask with and without knowing it. Where none is, ask how to release it.
        question = torch.cat(
            [torch.where(there, hand.RECOGNISE, hand.RELEASE), torch.full((int(there.sum()),), hand.GRASP)]
        )
        features = torch.cat([features + known, features[there]])
        centre, astray, pose, side, there = (torch.cat([c, c[there]]) for c in (centre, astray, pose, side, there))
        sighting = network.read(features, question, side)
        aim = (sighting.correction + astray).norm(dim=1) / THING
        reach = (network.angles(centre, sighting.depth) - pose[:, :-1]).norm(dim=1) / model.card.cell.stride
        twist = cross_entropy(sighting.wrist, network.wrist_code(pose[:, -1]), reduction="none")
        errors = torch.stack([aim, reach], 1).detach()
        humility = (errors / sighting.doubt + sighting.doubt.log()).sum(1)  # Least where doubt is the mean error.
        return (reach + 3 * aim + 0.2 * there * twist + 0.02 * humility).mean()

    return loss


def likeness_course(model: PlannerModel, lessons: Lessons) -> Loss:
    sights = _taught(lessons.sights)
    any_in_frame = _chooser(sights, "frame")
    any_sight_of = _chooser(sights[np.argsort(sights["object"], kind="stable")], "object")
    count = 24

    def loss() -> Tensor:
        # Two objects of one frame, then both again at other times, all in one palette.
        one = _draw(sights, count)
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


def motor_course(model: PlannerModel, lessons: Lessons) -> Loss:
    paths = tensor(lessons.paths[~lessons.moves["held_out"]])
    paths = torch.cat([paths, paths.flip(1, 2)])  # Every move can be played backwards.

    def loss() -> Tensor:
        batch = paths[torch.randint(len(paths), (16,))]
        return smooth_l1_loss(model.motor(batch[:, 1, 0], batch[:, 1, -1]), batch, beta=0.003)

    return loss


def _table(retina: Retina) -> np.ndarray:
    return retina.table.flatten().byte().numpy()


def _taught(table: np.ndarray) -> np.ndarray:
    return table[~table["held_out"]]


def _draw(table: np.ndarray, count: int) -> np.ndarray:
    return table[torch.randint(len(table), (count,)).numpy()]


def _chooser(table: np.ndarray, key: str) -> Callable[[np.ndarray], np.ndarray]:
    """For a table sorted by `key`: a function that draws one row for each value of that key."""
    keys = table[key].copy()

    def choose(values: np.ndarray) -> np.ndarray:
        first, stop = keys.searchsorted(values, "left"), keys.searchsorted(values, "right")
        return table[first + (torch.rand(len(values)).numpy() * (stop - first)).astype(int)]

    return choose
