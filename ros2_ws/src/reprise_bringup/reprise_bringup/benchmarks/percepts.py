"""Segmenting a 640x480 frame, beside the same tree with dense histograms in NumPy; and clustering."""

import resource
import time
from pathlib import Path
from typing import Any

import numpy as np

from reprise_bringup.papers.corridor import Camera, any_pose
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, read_photo, resized
from visual_attention.percepts import Segmenter, Windows, cluster, describe
from visual_attention.percepts.texture import SIDE, STRIDE, energies
from visual_attention.percepts.tree import WAYS
from visual_attention.percepts.windows import BINS, colour_bins, distances

EXAMPLES, EXAMPLE_SIZE, FRAME_SIZE = 20, (720, 480), (640, 480)
"""These pictures give the paper's 66,740 windows."""
CHECKED = 10
"""One window in so many is also searched for among all the examples."""


def bench_percepts(photos: Path | None, frames: int, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    examples, unseen = _read(photos, frames, rng) if photos else _render(frames, rng)
    _learn([examples[0][:100, :100]], rng).segment(unseen[0])  # Load the compiled code.
    started = time.perf_counter()
    segmenter = _learn(examples, rng)
    seconds, memory = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10

    times, same = {"ours": list[float](), "dense": list[float]()}, {"ours": list[bool](), "dense": list[bool]()}
    for frame in unseen:
        windows, everything = describe(frame), np.arange(len(segmenter.labels))
        checked = np.arange(0, len(windows.squares), CHECKED)
        exact = segmenter.labels[distances(windows, checked, segmenter.examples, everything).argmin(1)]
        for name, segment in (("ours", Segmenter.segment), ("dense", segment_densely)):
            started = time.perf_counter()
            labels = segment(segmenter, frame)
            times[name].append(1000 * (time.perf_counter() - started))
            same[name].extend(labels.ravel()[checked] == exact)
    return {
        "ours_ms": float(np.median(times["ours"])),
        "baselines_ms": {"dense": float(np.median(times["dense"]))},
        "same_as_exact": {name: float(np.mean(matches)) for name, matches in same.items()},
        "clustering": {
            "windows": len(segmenter.labels),
            "percepts": int(segmenter.labels.max()) + 1,
            "seconds": seconds,
            "peak_memory_mb": memory,
        },
    }


def segment_densely(segmenter: Segmenter, image: Rgb) -> np.ndarray:
    """One descent, as in the paper, with all the windows at a node in one matrix product."""
    colours, tree = image / np.float32(255), segmenter.tree
    patches = np.lib.stride_tricks.sliding_window_view(colour_bins(colours), (SIDE, SIDE))[::STRIDE, ::STRIDE]
    histograms = np.empty((patches[..., 0, 0].size, BINS), np.float32)
    for histogram, patch in zip(histograms, patches.reshape(-1, SIDE**2), strict=True):
        histogram[:] = np.bincount(patch, minlength=BINS)
    np.sqrt(histograms / SIDE**2, out=histograms)
    squares = np.einsum("ij,ij->i", histograms, histograms)
    textures = energies(colours @ np.array([0.299, 0.587, 0.114], np.float32))

    def nearest(some: np.ndarray, theirs: Windows, start: int, stop: int) -> np.ndarray:
        dense, entries = np.zeros((stop - start, BINS), np.float32), slice(theirs.starts[start], theirs.starts[stop])
        rows = np.arange(stop - start).repeat(np.diff(theirs.starts[start : stop + 1]).astype(int))
        dense[rows, theirs.bins[entries]] = theirs.shares[entries]
        colour = np.sqrt((squares[some, None] + theirs.squares[start:stop] - 2 * histograms[some] @ dense.T).clip(0))
        return np.asarray(
            start + (colour + np.abs(textures[some, None] - theirs.textures[start:stop]).sum(2)).argmin(1)
        )

    found, waiting = np.zeros(len(histograms), int), [(0, np.arange(len(histograms)))]
    while waiting:
        node, some = waiting.pop()
        child, start, stop = tree.nodes[node]
        if child:
            ways = nearest(some, tree.centres, child, child + WAYS)
            waiting += [(way, some[ways == way]) for way in np.unique(ways)]
        elif stop > start:
            found[some] = nearest(some, tree.windows, start, stop)
    return np.asarray(segmenter.labels[tree.order[found]])


def _learn(pictures: list[Rgb], rng: np.random.Generator) -> Segmenter:
    windows = Windows.joined([describe(picture) for picture in pictures])
    return Segmenter(windows, cluster(windows, rng), rng)


def _render(frames: int, rng: np.random.Generator) -> tuple[list[Rgb], list[Rgb]]:
    wide, usual = Camera(*EXAMPLE_SIZE), Camera(*FRAME_SIZE)
    pictures = [camera.shoot(any_pose(rng), rng).image for camera in [wide] * EXAMPLES + [usual] * frames]
    return pictures[:EXAMPLES], pictures[EXAMPLES:]


def _read(folder: Path, frames: int, rng: np.random.Generator) -> tuple[list[Rgb], list[Rgb]]:
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    if len(paths) <= EXAMPLES:
        raise BadInput(f"{folder} holds {len(paths)} PNG or JPEG photos. Give a folder of more than {EXAMPLES}.")
    photos = [read_photo(paths[index]) for index in rng.permutation(len(paths))[: EXAMPLES + frames]]
    return [resized(p, *EXAMPLE_SIZE) for p in photos[:EXAMPLES]], [resized(p, *FRAME_SIZE) for p in photos[EXAMPLES:]]
