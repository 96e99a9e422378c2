"""How networks compute on the CPU: in what precision, and on how many cores."""

import numpy as np
import torch

# bfloat16 halves the time where the processor has it, and multiplies it where it has not.
half_precision = torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def use_one_core() -> None:
    """These settings are the calling thread's."""
    torch.set_num_threads(1)
    for kind in (np.float32, np.float64):
        np.finfo(kind)  # NumPy 1 warns if it first works these out with denormals flushed.
    torch.set_flush_denormal(True)
