"""One LSTM step, forwards and backwards, compiled. Training and both inferences are built on these two.

A step reads the row `[inputs, previous hidden]`. Beside the four gates, that row feeds the outputs directly,
so the cells only need to learn what is not linear. Each part of an array is padded to whole lanes.
"""

from typing import NamedTuple

import numpy as np

from reprise_controller.compiling import kernel, view
from reprise_controller.lanes import LANES, Lanes, fused, load, spread, store, zeros


class Weights(NamedTuple):
    sums: np.ndarray
    """(inputs + cells, 4 · cells + outputs): input, forget and output gates, the candidate, and the skip path."""
    readout: np.ndarray
    """(cells, outputs)."""
    sums_back: np.ndarray
    readout_back: np.ndarray
    """Their transposes."""


class Tape(NamedTuple):
    """A run of steps. The state before step `t` is at row `t`."""

    rows: np.ndarray
    cells: np.ndarray
    sums: np.ndarray
    """The gates as they opened, and the outputs."""
    d_sums: np.ndarray
    d_row: np.ndarray
    d_cells: np.ndarray
    """The loss's gradients. The last two are those of the step that it has flowed back to."""


def new_weights(sums: np.ndarray, readout: np.ndarray) -> Weights:
    weights = Weights(*(zeros(*array.shape) for array in (sums, readout, sums.T, readout.T)))
    for copy, array in zip(weights, (sums, readout, sums.T, readout.T), strict=True):
        copy[:] = array
    return weights


def new_tape(weights: Weights, steps: int) -> Tape:
    (width, sums), cells = weights.sums.shape, len(weights.readout)
    shapes = (steps + 1, width), (steps + 1, cells), (steps, sums), (steps, sums), (width,), (cells,)
    return Tape(*(zeros(*shape) for shape in shapes))


@view
def outputs(tape: Tape, t: int) -> np.ndarray:
    return tape.sums[t, 4 * len(tape.d_cells) :]


@view
def d_outputs(tape: Tape, t: int) -> np.ndarray:
    return tape.d_sums[t, 4 * len(tape.d_cells) :]


@view
def hidden(tape: Tape, row: np.ndarray) -> np.ndarray:
    """That part of one of a tape's rows, or of its `d_row`."""
    return row[len(row) - len(tape.d_cells) :]


@kernel
def tanh(x: Lanes) -> Lanes:
    """Lambert's continued fraction, cut to a ratio of polynomials: within 1e-4."""
    x = min(max(x, -4.97), 4.97)
    s = x * x
    above = fused(fused(s + 378, s, spread(17325)), s, spread(135135))
    below = fused(fused(fused(spread(28), s, spread(3150)), s, spread(62370)), s, spread(135135))
    return x * above / below


@kernel
def sigmoid(x: Lanes) -> Lanes:
    return 0.5 + 0.5 * tanh(0.5 * x)


@kernel
def multiply(vector: np.ndarray, matrix: np.ndarray, result: np.ndarray, adding: bool) -> None:
    """`result = vector @ matrix`, or `+=`. Four running sums keep the processor from waiting on any one."""
    for j in range(0, len(result), LANES):
        a = b = c = spread(0)
        d = load(result, j) if adding else a
        for quarter in range(len(matrix) // 4):
            k = 4 * quarter
            a = fused(spread(vector[k]), load(matrix[k], j), a)
            b = fused(spread(vector[k + 1]), load(matrix[k + 1], j), b)
            c = fused(spread(vector[k + 2]), load(matrix[k + 2], j), c)
            d = fused(spread(vector[k + 3]), load(matrix[k + 3], j), d)
        store(result, j, (a + b) + (c + d))


@kernel
def forward(weights: Weights, tape: Tape, t: int) -> None:
    """Run step `t`, whose inputs are in `tape.rows[t]`."""
    sums, new_hidden, n = tape.sums[t], hidden(tape, tape.rows[t + 1]), len(tape.d_cells)
    multiply(tape.rows[t], weights.sums, sums, False)
    for j in range(0, n, LANES):
        write, keep, show = sigmoid(load(sums, j)), sigmoid(load(sums, n + j)), sigmoid(load(sums, 2 * n + j))
        candidate = tanh(load(sums, 3 * n + j))
        cell = keep * load(tape.cells[t], j) + write * candidate
        store(tape.cells[t + 1], j, cell)
        store(new_hidden, j, show * tanh(cell))
        _store_gates(sums, n, j, write, keep, show, candidate)
    multiply(new_hidden, weights.readout, outputs(tape, t), True)


@kernel
def backward(weights: Weights, tape: Tape, t: int) -> None:
    """Carry the gradients back through step `t`, adding that of its outputs. Its inputs' end up in `d_row`."""
    sums, d_hidden, n = tape.sums[t], hidden(tape, tape.d_row), len(tape.d_cells)
    multiply(d_outputs(tape, t), weights.readout_back, d_hidden, True)
    for j in range(0, n, LANES):
        write, keep, show, candidate = load(sums, j), load(sums, n + j), load(sums, 2 * n + j), load(sums, 3 * n + j)
        shown = tanh(load(tape.cells[t + 1], j))
        d_cell = load(tape.d_cells, j) + load(d_hidden, j) * (show * (1 - shown * shown))
        d_write = d_cell * (candidate * write * (1 - write))
        d_keep = d_cell * (load(tape.cells[t], j) * keep * (1 - keep))
        d_show = load(d_hidden, j) * (shown * show * (1 - show))
        d_candidate = d_cell * (write * (1 - candidate * candidate))
        store(tape.d_cells, j, d_cell * keep)
        _store_gates(tape.d_sums[t], n, j, d_write, d_keep, d_show, d_candidate)
    multiply(tape.d_sums[t], weights.sums_back, tape.d_row, False)


@kernel
def _store_gates(sums: np.ndarray, n: int, j: int, write: Lanes, keep: Lanes, show: Lanes, candidate: Lanes) -> None:
    store(sums, j, write)
    store(sums, n + j, keep)
    store(sums, 2 * n + j, show)
    store(sums, 3 * n + j, candidate)


@kernel
def copy(source: np.ndarray, destination: np.ndarray) -> None:
    """To the start of `destination`."""
    for k in range(len(source)):
        destination[k] = source[k]


@kernel
def push(newest: np.ndarray, rows: np.ndarray) -> None:
    """Put a row first, and drop the last."""
    for age in range(len(rows) - 1, 0, -1):
        copy(rows[age - 1], rows[age])
    copy(newest, rows[0])
