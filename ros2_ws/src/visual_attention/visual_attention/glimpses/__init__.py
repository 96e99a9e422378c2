"""The glimpse agent of Baruah et al.: it completes a scene from a few glimpses, and looks where it is most wrong."""

from visual_attention.glimpses.agent import POLICIES, Agent, Films, Policy, Shape, Viewing
from visual_attention.glimpses.training import fit

__all__ = ["POLICIES", "Agent", "Films", "Policy", "Shape", "Viewing", "fit"]
