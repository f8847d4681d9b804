"""What clinicians know about items, and how it applies to the items of one analysis."""

from rules.knowledge.file import read_knowledge, unknown_features, write_knowledge
from rules.knowledge.knowledge import Block, Check, Intervention, Knowledge, Mark
from rules.knowledge.resolution import Resolution, as_applied, resolve, successor_rules
from rules.knowledge.suggestions import suggested_knowledge, with_suggestions

__all__ = [
    "Block",
    "Check",
    "Intervention",
    "Knowledge",
    "Mark",
    "Resolution",
    "as_applied",
    "read_knowledge",
    "resolve",
    "successor_rules",
    "suggested_knowledge",
    "unknown_features",
    "with_suggestions",
    "write_knowledge",
]
