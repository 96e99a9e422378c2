"""How the controller's code is compiled."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from numba import njit

f32 = np.float32

_compiler = partial(njit, error_model="numpy")
compiled = _compiler(cache=True)
kernel = _compiler(_nrt=False, forceinline=True, cache=True)
"""Without reference counting, which costs more than the arithmetic of a small step. These cannot allocate."""
view = _compiler(inline="always")
"""For what returns a part of an array to a kernel."""

# numba only notices an edit to a cached function's own file, not to the kernels that it has inlined.
_package = Path(__file__).parent
_edited = max(source.stat().st_mtime for source in _package.glob("*.py"))
for _index in _package.glob("__pycache__/*.nbi"):
    with suppress(OSError):  # Another process may be doing the same.
        if _index.stat().st_mtime < _edited:
            _index.unlink()
