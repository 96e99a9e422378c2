"""Foveated attention, saliency, glimpses and percepts; and the node that masks clutter."""
