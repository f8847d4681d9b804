"""The model card (after Mitchell et al. 2019): what a committee needs to approve a model's use."""

from asthma_portal.plurals import count_of
from scoring.evaluation import Evaluation
from scoring.report.blocks import Block, Headlines, Notices, Paragraph, Section
from scoring.report.sections import model, overview, protected, sources, subgroups

FEATURES_NAMED = 10
NOT_FOR = (
    "It is not for diagnosis, for withholding care or coverage, or for patients unlike those it "
    "was tested on. A patient who is not flagged may still need help."
)
LIMITS = (
    "It has not been clinically validated. The figures come from past rows of one site, and do not "
    "show that acting on the list helps.",
    "Rules describe patients who were at high risk. They are not causes, and changing a value "
    "need not change the risk.",
    "The outcome is what the records show. Care that was given elsewhere, or never sought, is "
    "missing, and may be missing more often for some subgroups.",
    "Patients, coding and care change. Run a new analysis as outcomes come in.",
)


def sections(evaluation: Evaluation) -> list[Section]:
    parts = {
        "Intended use": _use,
        "Data": _data,
        "Performance": _performance,
        "Subgroups": _subgroups,
        "Sources": _sources,
        "Limits": _limits,
    }
    return [
        Section(title.lower().replace(" ", "-"), title, blocks(evaluation))
        for title, blocks in parts.items()
    ]


def _use(evaluation: Evaluation) -> list[Block]:
    use = (
        f"The model ranks a program's patients by their risk of “{evaluation.data.outcome}” within "
        f"{count_of(evaluation.data.outcome_months, 'month')}. It flags the top 10% for a care "
        "manager, who reviews each one and decides whom to enroll. Rules give reasons for a flag, "
        "and never change a risk."
    )
    return [Paragraph(use), Paragraph(NOT_FOR)]


def _data(evaluation: Evaluation) -> list[Block]:
    data, top = evaluation.data, evaluation.model.top_features[:FEATURES_NAMED]
    sizes = " ".join(
        f"The {name} rows are {count_of(part.with_outcome.of, 'row')} of "
        f"{count_of(part.patients, 'patient')}, {part.with_outcome.count:,} with the outcome."
        for name, part in (("training", data.training), ("test", data.test))
    )
    features = f"The table offers {count_of(data.features, 'feature')}."
    if top:
        features += f" The model leans most on {', '.join(each.label for each in top)}."
    if data.protected:
        features += f" Protected features that it may learn from: {', '.join(data.protected)}."
    if evaluation.protected:
        features += f" {protected.in_words(evaluation.protected)}"
    return [Paragraph(f"{data.split} {sizes}"), Paragraph(features)]


def _performance(evaluation: Evaluation) -> list[Block]:
    method = (
        f"{evaluation.model.description} The figures are from the test rows, before the model was "
        "fitted again with those rows included."
    )
    headlines = Headlines(overview.headlines(evaluation))
    return [Paragraph(method), headlines, model.measures(evaluation.model.cutoff)]


def _subgroups(evaluation: Evaluation) -> list[Block]:
    audit, second = evaluation.audit, evaluation.second_model
    if not audit.subgroups:
        return [Paragraph(subgroups.NO_COLUMNS)]
    verdict = second.verdict if second else "No second model was asked for."
    findings = Paragraph(f"{subgroups.weakest(audit)} {verdict}")
    return [findings, subgroups.forest_plot(audit), subgroups.measures_table(audit)]


def _sources(evaluation: Evaluation) -> list[Block]:
    transfer = evaluation.transfer
    if transfer is None:
        return [Paragraph("No other site's bundle was used.")]
    return [Paragraph(transfer.why), sources.sources_table(transfer)]


def _limits(evaluation: Evaluation) -> list[Block]:
    unknown = [each.name for each in evaluation.audit.subgroups if each.test.auc is None]
    gap = f"Too few test rows show how well it serves: {'; '.join(unknown)}." if unknown else ""
    notices = list(filter(None, [*overview.notices(evaluation), gap]))
    return [Notices(notices), *map(Paragraph, LIMITS)]
