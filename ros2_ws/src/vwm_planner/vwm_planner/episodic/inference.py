"""Algorithm 2: a plan is the initial state from which the first steps, and the goal, would be imagined."""

from copy import deepcopy
from threading import Event

import numpy as np
import torch
from torch import Tensor

from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.network import Episodes, Imagined, Network, sampled
from vwm_planner.learning.machines import gpu
from vwm_planner.plans import Unreachable

RATE, BATCH = 0.2, 90


def infer(network: Network, first: Episodes, goals: Tensor, abandoned: Event | None = None) -> Imagined:
    """One plan for each of a batch of beginnings and goal images, on a GPU if there is one. Its noise is seeded."""
    sizes, device = network.sizes, gpu() or torch.device("cpu")
    network, first, goals = deepcopy(network).requires_grad_(False).to(device), first.to(device), goals.to(device)
    tasks, posterior = torch.arange(len(goals), device=device), network.prior.repeat(len(goals), 1, 1).requires_grad_()
    optimiser, generator = torch.optim.Adam([posterior], RATE), torch.Generator().manual_seed(0)
    best, least = posterior[:, 0].detach(), torch.full_like(tasks, torch.inf, dtype=torch.float32)

    def free_energy(which: Tensor, noise: Tensor) -> Tensor:
        """Eq. 29."""
        if abandoned and abandoned.is_set():
            raise Unreachable("the plan was abandoned")
        known = first.take(which)
        imagined = network(sampled(posterior[which], noise), known)
        visual, motor = network.errors(imagined, known)
        goal = (imagined.images[:, -1] - goals[which]).square().mean((1, 2, 3))
        return (visual + motor).sum(1) + goal + sizes.beta * network.divergence(posterior[which])

    for _ in range(sizes.iterations):
        noises = torch.randn(sizes.samples, len(goals), sizes.latents, generator=generator).to(device)
        with torch.no_grad():
            runs = zip(tasks.repeat(sizes.samples).split(BATCH), noises.flatten(0, 1).split(BATCH), strict=True)
            energy, run = torch.cat([free_energy(*some) for some in runs]).view(sizes.samples, -1).min(0)
            best = torch.where((energy < least)[:, None], sampled(posterior, noises[run, tasks]), best)
            least = least.minimum(energy)
        optimiser.zero_grad()
        for some in tasks.split(4 * sizes.batch):
            free_energy(some, noises[run[some], some]).sum().backward()
        optimiser.step()
    with torch.no_grad():
        return Imagined(*(column.cpu() for column in network(best, first)))


def replan(network: Network, truth: Episodes) -> Imagined:
    """Plan episodes whose course is known, from their first steps and their last image alone."""
    return infer(network, Episodes(*(column[:, : network.sizes.lead] for column in truth)), truth.images[:, -1])


def joint_errors(model: EpisodeModel, imagined: Imagined, truth: Episodes) -> np.ndarray:
    """Each episode's mean squared error, in rad², without the gripper."""
    return np.square(model.positions(imagined.joints) - model.positions(truth.joints[:, 1:]))[..., :-1].mean((1, 2))
