"""Training on more than two cores: on a GPU, and in the several processes that `torchrun` starts."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.utils._pytree import tree_map_only

LONGEST_WAIT = timedelta(hours=6)
"""For the first process to read the bags."""


def gpu() -> torch.device | None:
    """This process's, if there is one. `CUDA_VISIBLE_DEVICES=` hides them."""
    if not torch.cuda.is_available():
        return None
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


@contextmanager
def offloaded(modules: Iterable[nn.Module], where: torch.device | torch.dtype) -> Iterator[None]:
    """Meanwhile the modules compute elsewhere. They take and give the CPU's tensors, so no caller need know."""

    def send(_: nn.Module, inputs: tuple) -> Any:
        return tree_map_only(Tensor, lambda tensor: tensor.to(where), inputs)

    def fetch(_: nn.Module, __: tuple, outputs: Any) -> Any:
        return tree_map_only(Tensor, lambda tensor: tensor.to("cpu", torch.float32), outputs)

    with ExitStack() as undo:
        for module in modules:
            undo.callback(module.to(where).to, "cpu", torch.float32)
            undo.enter_context(module.register_forward_pre_hook(send))
            undo.enter_context(module.register_forward_hook(fetch))
        yield


class Team:
    """The processes that train one model: those of `torchrun`, or else this one alone."""

    def __init__(self) -> None:
        self.launched = distributed.is_torchelastic_launched()
        self.rank, self.size = (int(os.environ[key]) for key in ("RANK", "WORLD_SIZE")) if self.launched else (0, 1)

    @contextmanager
    def joined(self) -> Iterator[None]:
        if self.size > 1:
            if os.environ["LOCAL_WORLD_SIZE"] == str(self.size):
                os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
            distributed.init_process_group("gloo", timeout=LONGEST_WAIT)
        yield
        self.meet()  # Gloo's threads must let go of the last gradients before Python exits.
        if self.size > 1:
            distributed.destroy_process_group()

    def meet(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def average_gradients(self, parameters: list[nn.Parameter]) -> None:
        """DistributedDataParallel wants one forward call on one device, and a course makes several, on two."""
        if self.size > 1 and (gradients := [p.grad for p in parameters if p.grad is not None]):
            flat = torch.cat([gradient.flatten().cpu() for gradient in gradients]) / self.size
            distributed.all_reduce(flat)
            for gradient, mean in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
                gradient.copy_(mean.view(gradient.shape))
