import gzip
import json
import struct

import numpy as np
import pytest
import torch

from reprise_bringup.papers.handwriting import read_handwriting
from reprise_io.errors import BadInput
from visual_attention.glimpses import Agent, Films, Shape
from visual_attention.glimpses.agent import product_of_experts


def squares(count):
    images = np.zeros((count, 28, 28), np.uint8)
    for image, (x, y) in zip(images, np.random.default_rng(count).integers(22, size=(count, 2)), strict=True):
        image[y : y + 4, x : x + 6] = 255
    return images


def idx(images):
    return struct.pack(">4I", 0x803, *images.shape) + images.tobytes()


def test_a_product_of_experts_adds_their_precisions():
    mean, variance = product_of_experts(torch.tensor([[[1.0, np.log(3)]], [[5.0, 0]]]))
    assert (mean.item(), variance.item()) == pytest.approx((2, 0.25))


def test_only_the_papers_policy_peeks_at_the_scene():
    agent, frames = Agent(Shape(glimpses=2, decoder=8), torch.full((1, 28, 28), 0.01)), torch.zeros(2, 2, 1, 28, 28)
    frames[0, ..., 3:6, 20:23] = frames[1, ..., 21:24, 4:7] = 1

    def second_fixation(film, policy):
        torch.manual_seed(0)
        return agent(Films(frames[[film]], torch.full((1, 2), 14.0)), policy).fixations[0, 1].tolist()

    assert [second_fixation(film, "error") for film in (0, 1)] == [[21, 4], [5, 22]]
    assert all(second_fixation(0, policy) == second_fixation(1, policy) for policy in ("predicted", "random"))


def test_idx_files_are_read_packed_or_not_and_emnist_is_turned_upright(tmp_path):
    (tmp_path / "emnist-letters-train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(squares(3).swapaxes(1, 2))))
    (tmp_path / "t10k-images.idx3-ubyte").write_bytes(idx(squares(2)))
    for characters, images in zip(read_handwriting(tmp_path)["images"], (squares(3), squares(2)), strict=True):
        assert np.array_equal(255 * characters.films(torch.arange(len(images)), 3).frames[:, 0, 0], images)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "0 sets of train images"),
        (idx(squares(3))[:-5], "cannot be read"),
        (b"<html>not found</html>", "not an IDX"),
    ],
)
def test_a_missing_cut_or_foreign_file_is_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "train-images-idx3-ubyte").write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_handwriting(tmp_path)


def test_a_small_run_of_the_paper_learns_and_does_best_by_its_errors(reprise, tmp_path):
    for part, count in (("train", 500), ("t10k", 100)):
        (tmp_path / f"{part}-images-idx3-ubyte").write_bytes(idx(squares(count)))
    (tmp_path / "small.yaml").write_text("{steps: 250, agent: {glimpses: 3, encoder: 32, decoder: 64}}")
    done = reprise(
        "paper", "glimpse", "--data", tmp_path, "--config", tmp_path / "small.yaml", "--out", tmp_path, "--json"
    )
    ours = json.loads(done.stdout)["ours"]
    assert ours["cross_entropy"] < 0.7 * min(ours["random_cross_entropy"], ours["no_position_cross_entropy"])
    assert ours["sum"] == pytest.approx(ours["cross_entropy"] + ours["kl"]) and 25 <= 784 * ours["seen"] <= 75
    assert (tmp_path / "glimpse_images.png").exists()
