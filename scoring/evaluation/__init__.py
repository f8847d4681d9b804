"""How an analysis did on its test rows. An `Evaluation` holds counts, and never a patient."""

from scoring.evaluation.summary import SUMMARY, Evaluation, evaluate

__all__ = ["SUMMARY", "Evaluation", "evaluate"]
