"""What matters on a table: percepts of its things, which a working memory has learned to value by grasps that held."""

from visual_attention.relevance.model import Attention

__all__ = ["Attention"]
