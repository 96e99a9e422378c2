"""The precision in which networks learn."""

import torch

# bfloat16 halves the time where the processor has it, and multiplies it where it has not.
half_precision = torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())
