"""Percepts, after Tugcu et al.: kinds of surface that are found without labels, and the blobs that they form."""

from visual_attention.percepts.clustering import cluster
from visual_attention.percepts.segmenter import Blob, Segmenter, blobs
from visual_attention.percepts.windows import Windows, describe

__all__ = ["Blob", "Segmenter", "Windows", "blobs", "cluster", "describe"]
