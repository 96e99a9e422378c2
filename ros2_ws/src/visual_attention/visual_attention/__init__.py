"""Foveated attention and saliency."""
