"""How networks compute on the CPU: in what precision, and on how many cores."""

import torch

# bfloat16 halves the time where the processor has it, and multiplies it where it has not.
half_precision = torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def use_one_core() -> None:
    """These settings are the calling thread's."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
