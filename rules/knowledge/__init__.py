"""What clinicians know about items, and how it applies to the items of one analysis."""

from rules.knowledge.resolution import Resolution, resolve
from rules.knowledge.suggestions import suggested_knowledge
from rules.knowledge.value import Knowledge

__all__ = ["Knowledge", "Resolution", "resolve", "suggested_knowledge"]
