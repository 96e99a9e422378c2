"""Checks the arrays that users hand in. Compiled code checks no bounds, so nothing of a wrong shape may reach it."""

import numpy as np
from numpy.typing import ArrayLike

from reprise_controller.compiling import f32
from reprise_io.errors import BadInput


def checked(name: str, values: ArrayLike, *shapes: tuple[int, ...]) -> np.ndarray:
    """Finite float32, in one of `shapes` if any are given."""
    try:
        array = np.ascontiguousarray(values, f32)
    except (TypeError, ValueError):
        raise BadInput(f"{name} is not an array of numbers.") from None
    if shapes and array.shape not in shapes:
        raise BadInput(f"{name} has shape {array.shape}, but must have {' or '.join(map(str, shapes))}.")
    if not np.isfinite(array).all():
        raise BadInput(f"{name} holds NaN or infinity, at {np.argwhere(~np.isfinite(array))[0].tolist()}.")
    return array
