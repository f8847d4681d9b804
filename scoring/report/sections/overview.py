"""The figures that matter most, and all that a reader must be warned of."""

from asthma_portal.plurals import count_of
from scoring.evaluation import Evaluation
from scoring.evaluation.summary import DataSummary, RulesSummary
from scoring.report.blocks import Headline, Headlines, Notices, Paragraph, Section
from scoring.report.numbers import auc_range, auc_value, counted, percent, share_of

FEW_TEST_EVENTS = 50


def section(evaluation: Evaluation) -> Section:
    blocks = (
        Headlines([*model_headlines(evaluation), *_rule_headlines(evaluation)]),
        Notices([*model_notices(evaluation), *filter(None, [_unreviewed(evaluation.rules)])]),
        Paragraph(_rows(evaluation.data)),
    )
    return Section("overview", "Overview", blocks)


def model_notices(evaluation: Evaluation) -> list[str]:
    """Those that hold whatever a clinician marks later."""
    return list(filter(None, [*evaluation.notices, _few_events(evaluation.data)]))


def model_headlines(evaluation: Evaluation) -> list[Headline]:
    auc, found = evaluation.model.with_all_features.auc, evaluation.model.cutoff.sensitivity
    return [
        Headline(auc_value(auc), "AUC", f"95% interval {auc_range(auc)}" if auc else ""),
        Headline(percent(found.rate), "Outcomes found", f"{counted(found)}, in the top 10%"),
    ]


def _rule_headlines(evaluation: Evaluation) -> list[Headline]:
    explained, claim = evaluation.coverage.flagged_explained, evaluation.claims.overall
    figures = [
        Headline(
            percent(explained.rate),
            "Flagged and explained",
            f"{counted(explained)}, by {count_of(evaluation.rules.allowed, 'rule')}",
        ),
    ]
    if claim:
        detail = f"where they claim {percent(claim.expected)}"
        figures.append(Headline(percent(claim.observed.value), "Rules' rate, observed", detail))
    return figures


def _few_events(data: DataSummary) -> str:
    events = data.test.with_outcome.count
    if events >= FEW_TEST_EVENTS:
        return ""
    return (
        f"The test rows hold {count_of(events, 'outcome')}, which is few. Read each figure below "
        "with its interval."
    )


def _unreviewed(rules: RulesSummary) -> str:
    if not rules.unreviewed_items or not rules.grades:
        return ""
    some = f"{rules.unreviewed_items:,} of the {rules.allowed_items:,}"
    return (
        f"The marks on {'the' if rules.unreviewed_items == rules.allowed_items else some} value "
        "ranges that rules may use here were suggested from the data. No clinician has reviewed "
        "them."
    )


def _rows(data: DataSummary) -> str:
    training, test = data.training, data.test
    return (
        f"The outcome is “{data.outcome}”. {data.split} "
        f"The outcome rate is {share_of(training.with_outcome)} in the training rows and "
        f"{share_of(test.with_outcome)} in the test rows. Unless it says otherwise, each figure "
        "is measured on the test rows, which had no part in the model or the rules measured. "
        "The 10% with the highest risk are flagged."
    )
