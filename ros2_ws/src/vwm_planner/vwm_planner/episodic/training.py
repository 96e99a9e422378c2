"""Algorithm 1: the weights, the prior, and a posterior initial state for each episode are learned together."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from reprise_io.bags import Bag
from reprise_io.episodes import read_demonstrations
from reprise_io.errors import BadInput
from reprise_io.progress import console, progress_bars
from reprise_io.saving import save_whole
from reprise_io.sources import Sources
from visual_attention.survey import survey
from vwm_planner.episodic.films import episodes_of, runs_of, untrained
from vwm_planner.episodic.inference import joint_errors, replan
from vwm_planner.episodic.model import EpisodeModel
from vwm_planner.episodic.network import Episodes, Imagined, Network, sampled
from vwm_planner.episodic.settings import EpisodeSettings
from vwm_planner.learning.machines import Team, gpu
from vwm_planner.learning.muon import Muon
from vwm_planner.learning.training import SAVE_EVERY, fingerprint

POSTERIOR_RATE = 30
"""Times that of the weights."""
CLIP = 0.2
PULL, PULL_UNTIL = 25, 0.5
"""The weight of Eq. B.1 at first, and the share of training by which it has faded."""
THRIFT, THRIFT_FROM = 0.6, 0.25
"""The weight that the price of drawing afresh, Eq. 26, reaches; and the share of training from which it rises."""
VISION = 15
"""The weight of the visual error, beside that of the joints."""
HELD_OUT = 8


def train_episodes(
    bags: Sequence[Bag], sources: Sources, out: Path, settings: EpisodeSettings, seed: int
) -> EpisodeModel:
    """Train, examine and save. After an interruption, the same call carries on where it was."""
    if Team().size > 1:
        raise BadInput("the episode model trains in one process. Start it without torchrun.")
    seen = survey(read_demonstrations(bags, sources, stills=settings.stills))
    model, runs = untrained(seen, settings, seed), runs_of(seen.shown, settings.moves)
    held_out = min(HELD_OUT, 1 + len(runs) // 10)
    taught, tested = (
        episodes_of(model, some) for some in (runs[:-held_out][: settings.most_episodes], runs[-held_out:])
    )
    model.card = model.card.model_copy(update={"moves": settings.moves * len(taught.images)})
    if len(runs) - held_out > settings.most_episodes:
        console.print(f"The bags have {len(runs)} episodes. To learn from more of them, raise most_episodes.")
    console.print(
        f"Learning from {len(taught.images)} episodes; {taught.filmed.mean():.0%} of their steps have a frame."
    )
    checkpoint = checkpoint_for(out, bags, sources, settings, seed)
    with progress_bars() as bars:
        curve = tuple(bars.track(fit(model.network, taught, checkpoint), settings.epochs, description="Epochs"))
    examined(model, curve, replan(model.network, tested), tested).save(out)
    checkpoint.unlink(missing_ok=True)
    return model


def checkpoint_for(out: Path, bags: Sequence[Bag], *choices: object) -> Path:
    """Hidden beside the model. Only the same bags and choices find it again."""
    return out.with_name(f".{out.name}.{fingerprint(bags, *choices)}.training")


def examined(model: EpisodeModel, curve: tuple[float, ...], plans: Imagined, truth: Episodes) -> EpisodeModel:
    """The model, with its training curve on its card, and how well it planned some episodes that were held out."""
    report = {"joint_error": float(joint_errors(model, plans, truth).mean() ** 0.5)}
    model.card = model.card.model_copy(update={"report": report, "curves": {"episode": curve}})
    return model


def fit(network: Network, episodes: Episodes, checkpoint: Path | None = None) -> Iterator[float]:
    """Yields each epoch's loss. It runs on a GPU if there is one."""
    sizes, count, device = network.sizes, len(episodes.images), gpu() or torch.device("cpu")
    posteriors = nn.Embedding.from_pretrained(torch.zeros(count, 2 * sizes.latents), freeze=False, sparse=True)
    state = nn.ModuleDict({"network": network, "posteriors": posteriors})
    state.register_buffer("curve", curve := torch.zeros(sizes.epochs))
    if checkpoint and checkpoint.exists():
        state.load_state_dict(load_file(checkpoint))
    done, saved, episodes = int(curve.count_nonzero()), time.monotonic(), episodes.to(device)
    yield from curve[:done].tolist()
    weights = Muon(network.to(device).parameters(), 0, sizes.orthogonal)
    latents = torch.optim.SparseAdam(posteriors.to(device).parameters())
    for epoch in range(done, sizes.epochs):
        for some in torch.randperm(count, device=device).split(sizes.batch):
            loss = free_energy(
                network, posteriors(some).unflatten(1, (2, -1)), episodes.take(some), epoch / sizes.epochs
            )
            if not loss.isfinite():
                raise BadInput("the episode model diverged on these bags. Try a lower rate, or another --seed.")
            state.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), CLIP, foreach=True)
            weights.step(rate := sizes.rate * min(1, (epoch - done + 1) / 5, 2 * (1 - epoch / sizes.epochs)))
            latents.param_groups[0]["lr"] = POSTERIOR_RATE * rate
            latents.step()
            curve[epoch] += loss.item() * len(some) / count
        if checkpoint and time.monotonic() > saved + SAVE_EVERY:
            save_whole(checkpoint, save({name: x.cpu().contiguous() for name, x in state.state_dict().items()}))
            saved = time.monotonic()
        yield float(curve[epoch])
    network.cpu()


def free_energy(network: Network, posteriors: Tensor, truth: Episodes, progress: float) -> Tensor:
    """Eq. 23, as a mean over episodes, steps, pixels and joints."""
    imagined = network(sampled(posteriors, torch.randn_like(posteriors[:, 0])), truth)
    visual, motor = network.errors(imagined, truth)
    loss = (
        VISION * visual.sum() / truth.filmed[:, 1:].sum()
        + motor.mean()
        + network.sizes.beta * network.divergence(posteriors).mean()
    )
    if network.sizes.memories == 2:
        loss = loss + THRIFT * min(1, max(0, 4 * (progress - THRIFT_FROM))) * imagined.drawn.mean()
    if progress < PULL_UNTIL:
        loss = loss + PULL * (1 - progress / PULL_UNTIL) * _distraction(imagined, truth)
    return loss


def _distraction(imagined: Imagined, truth: Episodes) -> Tensor:
    """Eq. B.1: the visual error, weighted by its squared distance from the focus. It only moves the focus."""
    error = (imagined.images.detach() - truth.images[:, 1:]).square().mean(2) * truth.filmed[:, 1:, None, None]
    places = (torch.arange(side := error.shape[-1], device=error.device) + 0.5) / side
    return (torch.stack([error.mean(2), error.mean(3)], 2) * (places - imagined.focus[..., None]) ** 2).mean()
