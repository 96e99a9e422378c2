"""One LSTM step, forwards and backwards, compiled. Training and both inferences are built on these two.

A step reads the row `[inputs, 1, previous hidden]`. The output is linear in `[inputs, 1, new hidden]`,
so the inputs have a skip path, and the cells only need to learn what is not linear.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# Reassociation lets sums use vector registers. NaN and infinity keep their meaning.
compiled = njit(cache=True, fastmath={"contract", "reassoc", "nsz", "arcp"}, error_model="numpy")
# Without reference counting, which costs more than the arithmetic of a small step. These cannot allocate.
kernel = njit(cache=True, fastmath={"contract", "reassoc", "nsz", "arcp"}, error_model="numpy", _nrt=False)

f32 = np.float32
ONE, HALF = f32(1), f32(0.5)


class Weights(NamedTuple):
    gates: np.ndarray
    """(inputs + 1 + cells, 4 · cells): input, forget and output gates, then the candidate."""
    readout: np.ndarray
    """(outputs, inputs + 1 + cells)."""


class Tape(NamedTuple):
    """What a run of steps leaves for its backward pass. The state before step `t` is at row `t`."""

    rows: np.ndarray
    cells: np.ndarray
    gates: np.ndarray
    outputs: np.ndarray


class Gradients(NamedTuple):
    """The loss's gradient, as it flows back. `row` ends with the part for the hidden state."""

    row: np.ndarray
    cells: np.ndarray
    gates: np.ndarray
    outputs: np.ndarray


@compiled
def new_tape(weights: Weights, steps: int) -> Tape:
    width, gates = weights.gates.shape
    rows = np.zeros((steps + 1, width), f32)
    rows[:, width - gates // 4 - 1] = 1
    outputs = np.zeros((steps, len(weights.readout)), f32)
    return Tape(rows, np.zeros((steps + 1, gates // 4), f32), np.zeros((steps, gates), f32), outputs)


@compiled
def new_gradients(weights: Weights) -> Gradients:
    width, gates = weights.gates.shape
    outputs = np.zeros(len(weights.readout), f32)
    return Gradients(np.zeros(width, f32), np.zeros(gates // 4, f32), np.zeros(gates, f32), outputs)


@kernel
def tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, cut to a ratio of polynomials: within 1e-4, and it vectorises."""
    x = min(max(x, f32(-4.97)), f32(4.97))
    s = x * x
    return (
        x
        * (f32(135135) + s * (f32(17325) + s * (f32(378) + s)))
        / (f32(135135) + s * (f32(62370) + s * (f32(3150) + s * f32(28))))
    )


@kernel
def forward(weights: Weights, tape: Tape, t: int) -> None:
    """Run step `t`, whose inputs are in `tape.rows[t]`."""
    row, gates, w = tape.rows[t], tape.gates[t], weights.gates
    cells, width = tape.cells.shape[1], len(row)
    known = width - cells

    gates[:] = 0
    for k in range(0, width - 3, 4):  # Four rows a pass quarter the traffic to `gates`.
        a, b, c, d = row[k], row[k + 1], row[k + 2], row[k + 3]
        for j in range(len(gates)):
            gates[j] += a * w[k, j] + b * w[k + 1, j] + c * w[k + 2, j] + d * w[k + 3, j]
    for k in range(width - width % 4, width):
        for j in range(len(gates)):
            gates[j] += row[k] * w[k, j]

    opening, candidate = gates[: 3 * cells], gates[3 * cells :]
    for j in range(len(opening)):
        opening[j] = HALF + HALF * tanh(HALF * opening[j])
    for j in range(cells):
        candidate[j] = tanh(candidate[j])
    write, keep, show = gates[:cells], gates[cells:], gates[2 * cells :]
    old, new, hidden = tape.cells[t], tape.cells[t + 1], tape.rows[t + 1, known:]
    for j in range(cells):
        new[j] = keep[j] * old[j] + write[j] * candidate[j]
    for j in range(cells):
        hidden[j] = show[j] * tanh(new[j])

    for o in range(len(weights.readout)):
        readout = weights.readout[o]
        tape.outputs[t, o] = dot(readout, row, known) + dot(readout[known:], hidden, cells)


@kernel
def backward(weights: Weights, tape: Tape, t: int, d: Gradients) -> None:
    """Carry `d` back through step `t`, adding the gradient in `d.outputs`. Its inputs' share ends in `d.row`."""
    gates, cells = tape.gates[t], tape.cells.shape[1]
    known = len(d.row) - cells
    d.row[:known] = 0
    for o in range(len(d.outputs)):
        share = d.outputs[o]
        for k in range(len(d.row)):
            d.row[k] += share * weights.readout[o, k]

    write, keep, show, candidate = gates[:cells], gates[cells:], gates[2 * cells :], gates[3 * cells :]
    d_write, d_keep, d_show, d_candidate = (
        d.gates[:cells],
        d.gates[cells:],
        d.gates[2 * cells :],
        d.gates[3 * cells :],
    )
    old, new, d_hidden = tape.cells[t], tape.cells[t + 1], d.row[known:]
    for j in range(cells):
        shown = tanh(new[j])
        d_show[j] = d_hidden[j] * shown * show[j] * (ONE - show[j])
        d.cells[j] += d_hidden[j] * show[j] * (ONE - shown * shown)
    for j in range(cells):
        d_write[j] = d.cells[j] * candidate[j] * write[j] * (ONE - write[j])
        d_candidate[j] = d.cells[j] * write[j] * (ONE - candidate[j] * candidate[j])
    for j in range(cells):
        d_keep[j] = d.cells[j] * old[j] * keep[j] * (ONE - keep[j])
        d.cells[j] *= keep[j]

    d_hidden[:] = 0
    for k in range(len(d.row)):
        d.row[k] += dot(weights.gates[k], d.gates, len(d.gates))


@kernel
def accumulate(tape: Tape, t: int, d: Gradients, total: Weights) -> None:
    """Add step `t`'s share of the weights' gradient to `total`. Call it right after `backward`."""
    known = len(d.row) - len(d.cells)
    for k in range(len(d.row)):
        value = tape.rows[t, k]
        for j in range(len(d.gates)):
            total.gates[k, j] += value * d.gates[j]
        for o in range(len(d.outputs)):
            total.readout[o, k] += d.outputs[o] * (value if k < known else tape.rows[t + 1, k])


@kernel
def dot(a: np.ndarray, b: np.ndarray, count: int) -> np.float32:
    total = f32(0)
    for k in range(count):
        total += a[k] * b[k]
    return total
