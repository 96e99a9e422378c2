"""The courses of the networks that give joint angles."""

import itertools

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from visual_attention.precision import half_precision
from vwm_planner.learning.augment import (
    blinkered,
    degraded,
    jitter,
    palettes,
    recoloured,
    sometimes_mirrored,
)
from vwm_planner.learning.batches import Loss, chooser, glimpses, taught, tensor
from vwm_planner.learning.lessons import Lessons
from vwm_planner.model import PlannerModel
from vwm_planner.networks import hand, likeness
from vwm_planner.networks.company import NEAR
from vwm_planner.retina import THING


def hand_course(model: PlannerModel, lessons: Lessons) -> Loss:
    sights, moves, network = taught(lessons.sights), taught(lessons.moves), model.hand
    # A long stay shows much the same thing in every frame, so its frames count for less.
    _, stay, lengths = np.unique(sights["stay"], return_inverse=True, return_counts=True)
    chances = torch.from_numpy(np.cumsum(lengths[stay] ** -0.5))
    ends = lessons.paths[~lessons.moves["held_out"]][:, 1, [0, -1]]
    by_object = lessons.moves[np.argsort(lessons.moves["object"], kind="stable")]
    any_move_of = chooser(by_object, "object")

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
        with half_precision:
            features, known = network.look(blinkered(view), roughly, side), network.know(sometimes_mirrored(carried))

        # Where a thing is, ask with and without knowing it. Where none is, ask how to release it.
        question = torch.cat(
            [torch.where(there, hand.RECOGNISE, hand.RELEASE), torch.full((int(there.sum()),), hand.GRASP)]
        )
        features = torch.cat([features + known, features[there]])
        centre, astray, pose, side, there = (torch.cat([c, c[there]]) for c in (centre, astray, pose, side, there))
        sighting = network.read(features, question, centre, side)
        aim = (sighting.correction + astray).norm(dim=1) / THING
        reach = (network.angles(centre, sighting.depth) - pose[:, :-1]).norm(dim=1) / model.card.cell.stride
        twist = cross_entropy(sighting.wrist, network.wrist_code(pose[:, -1]), reduction="none")
        errors = torch.stack([aim, reach], 1).detach()
        humility = (errors / sighting.doubt + sighting.doubt.log()).sum(1)  # Least where doubt is the mean error.
        return (reach + 3 * aim + 0.45 * there * twist + 0.02 * humility).mean()

    return loss


def neighbours(lessons: Lessons, sights: np.ndarray) -> tuple[Tensor, Tensor]:
    """The (pairs, 2, …) fixations and poses of things that are near each other in the image, both ways round."""
    # Frames are set far apart, so that only things of one frame are neighbours.
    pairs = KDTree(np.column_stack([sights["at"], 2 * NEAR * sights["frame"]])).query_pairs(NEAR, output_type="ndarray")
    pairs = pairs[np.unique(sights["stay"][pairs], axis=0, return_index=True)[1]]
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    return tensor(sights["at"][pairs]), tensor(lessons.poses[sights["stay"][pairs], :-1])


def company_error(model: PlannerModel, at: Tensor, poses: Tensor) -> Tensor:
    return (model.company(poses[:, 0], at[:, 1] - at[:, 0]) - poses[:, 1]).norm(dim=1) / model.card.cell.stride


def company_course(model: PlannerModel, lessons: Lessons) -> Loss:
    at, poses = neighbours(lessons, taught(lessons.sights))

    def loss() -> Tensor:
        batch = (len(at) * torch.rand(min(128, len(at)))).long()
        # Things that merely stand behind one another are the fewer, and this loss lets them go.
        return (10 * company_error(model, at[batch], poses[batch])).log1p().sum() / 128

    return loss


def motor_course(model: PlannerModel, lessons: Lessons) -> Loss:
    paths = tensor(lessons.paths[~lessons.moves["held_out"]])
    paths = torch.cat([paths, paths.flip(1, 2)])  # Every move can be played backwards.

    def loss() -> Tensor:
        batch = paths[torch.randint(len(paths), (16,))]
        return smooth_l1_loss(model.motor(batch[:, 1, 0], batch[:, 1, -1]), batch, beta=0.003)

    return loss
