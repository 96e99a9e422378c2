import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from visual_attention.fovea import Axis, Fovea, shifted, warped
from visual_attention.saliency import changes, peaks


def test_a_square_fovea_is_a_crop_and_its_reverse_puts_it_back():
    image, at, fovea = torch.rand(1, 3, 20, 30), torch.tensor([[11.5, 7.5]]), Fovea.square(8)
    glimpse = fovea.attend(image, at)
    assert torch.allclose(glimpse, image[..., 4:12, 8:16])
    back = fovea.window(at, image.shape).reversed().read(glimpse)
    assert torch.allclose(back[..., 4:12, 8:16], glimpse) and back.sum() == pytest.approx(glimpse.sum())


@given(st.floats(40, 60), st.floats(40, 60))
def test_a_graded_fovea_samples_where_its_taps_say(x, y):
    axis = Axis(8, 8, 1.1, 0.2)
    glimpse = Fovea(axis, axis).attend(torch.arange(100.0).expand(1, 1, 100, 100), torch.tensor([[x, y]]))
    assert torch.allclose(glimpse[0, 0, 3], x + axis.taps[0], atol=0.15)


def test_peaks_come_heaviest_first_and_between_pixels():
    heat = np.zeros((20, 30), np.float32)
    heat[5, 7:9], heat[15, 29], heat[0, 0] = 0.45, 0.6, 0.01
    centres, masses = peaks(heat, 2, 0.1, 5)
    assert np.allclose(centres, [[7.5, 5], [29, 15]]) and np.allclose(masses, [0.9, 0.6])


def test_changes_find_a_moved_square_through_noise():
    rng = np.random.default_rng(0)
    before, after = (rng.normal(120, 4, (60, 80, 3)).astype(np.uint8) for _ in range(2))
    before[10:21, 10:21], after[30:39, 50:59] = (200, 40, 40), (200, 40, 40)
    assert np.allclose(changes(before, after)[0], [[15, 15], [54, 34]], atol=0.3)


@given(st.floats(0.1, 0.9), st.floats(0.1, 0.9), st.floats(0.3, 0.8), st.floats(1, 3))
def test_a_warp_spans_the_image_magnifies_its_focus_and_is_undone_by_its_reverse(x, y, share, zoom):
    ramps = torch.stack(torch.meshgrid(torch.arange(64.0), torch.arange(64.0), indexing="xy"))[None]
    window = warped(torch.tensor([[x, y]]), torch.tensor([[share]]), torch.tensor([[zoom]]), 40, 64)
    seen = window.normalised().read(ramps)
    across = seen[0, 0, 20]
    assert (across.diff() > 0).all() and across[0] < 4 and across[-1] > 59
    assert across.diff()[int(40 * x) - 1] == pytest.approx(64 / 40 / zoom, abs=0.4)
    assert (window.reversed().normalised().read(seen) - ramps)[..., 6:-6, 6:-6].abs().mean() < 0.5


def test_a_shift_moves_an_image_by_whole_pixels():
    image = torch.rand(1, 3, 9, 9)
    moved = shifted(torch.ones(1, 2), torch.tensor([[0.5, -0.25]]), 9).read(image)
    assert torch.allclose(moved[..., 1:, :-2], image[..., :-1, 2:]) and not moved[..., -2:].any()
