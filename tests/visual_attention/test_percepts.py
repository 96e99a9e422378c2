import cv2
import numpy as np
import pytest

from reprise_bringup.benchmarks.percepts import segment_densely
from reprise_bringup.papers.corridor import BLACK, YELLOW, Camera, Pose, any_pose
from reprise_io.errors import BadInput
from visual_attention.percepts import Segmenter, Windows, blobs, cluster, describe
from visual_attention.percepts.texture import FREQUENCIES, SPREAD, energies
from visual_attention.percepts.windows import distances
from visual_attention.working_memory import EMPTY, WorkingMemory

CAMERA = Camera(240, 160)


def test_a_gabor_energy_is_that_of_the_plain_convolution():
    grey = np.random.default_rng(0).random((120, 150), np.float32)
    sigma, (y, x) = 1 / (2 * np.pi * SPREAD * FREQUENCIES[2]), np.mgrid[-24:25, -24:25]
    along = 2 * np.pi * FREQUENCIES[2] * (x + y) / 2**0.5
    kernel = np.exp(-(x**2 + y**2) / (2 * sigma**2) + 1j * along) / (2 * np.pi * sigma**2)
    response = np.hypot(*(cv2.filter2D(grey - grey.mean(), -1, part) for part in (kernel.real, kernel.imag)))
    plain = cv2.blur(response, (15, 15))[7:-7:10, 7:-7:10]
    assert np.abs(energies(grey)[:, 2 * 8 + 2] - plain.ravel()).mean() < 0.06 * plain.mean()


def test_clusters_keep_materials_apart_and_the_search_agrees_with_the_exact_and_the_dense_one():
    rng = np.random.default_rng(0)
    shots = [CAMERA.shoot(any_pose(rng, x=7.2), rng) for _ in range(20)]
    windows, truth = (
        Windows.joined([describe(s.image) for s in shots]),
        np.ravel([s.materials[7:-7:10, 7:-7:10] for s in shots]),
    )
    labels = cluster(windows, rng, fewest=30)
    materials = np.array([np.bincount(truth[labels == percept]).argmax() for percept in range(labels.max() + 1)])
    assert (materials[labels] == truth).mean() > 0.8

    segmenter, image = Segmenter(windows, truth, rng), CAMERA.shoot(Pose(7.5, 0, 0), rng).image
    found = segmenter.segment(image)
    exact = truth[distances(describe(image), np.arange(found.size), windows, np.arange(len(truth))).argmin(1)]
    assert (found.ravel() == exact).mean() > 0.95 and (segment_densely(segmenter, image) == exact).mean() > 0.7
    for material in (YELLOW, BLACK):
        assert next(blob.x for blob in blobs(found) if blob.percept == material) == pytest.approx(120, abs=15)


def test_a_blank_image_is_one_percept_and_a_grey_array_is_refused():
    assert not cluster(describe(np.zeros((100, 100, 3), np.uint8)), np.random.default_rng(0)).any()
    with pytest.raises(BadInput, match="Give RGB bytes"):
        describe(np.zeros((100, 100), np.uint8))


def test_a_working_memory_learns_what_is_worth_holding_and_holds_nothing_twice():
    rng, worth = np.random.default_rng(0), [0, 1, -1, 0.5, 0]
    memory = WorkingMemory(5, slots=3, spread=1, noise=0.1)
    for _ in range(200):
        held = memory.choose(rng.permutation(5)[:3].tolist(), curiosity=2)
        memory.learn(held, sum(worth[chunk] for chunk in held.chunks if chunk != EMPTY) + rng.normal(0, 0.1))
    assert sorted(memory.choose(range(5), cost=0.2).chunks) == [EMPTY, 1, 3]
