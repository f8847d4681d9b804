"""The model card: what a committee needs to approve a model's use.

Its nine sections are the groups of source attributes that the US HTI-1 rule asks of a predictive
decision support intervention, 45 CFR 170.315(b)(11)(iv)(B), in the rule's order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from asthma_portal.plurals import count_of
from cohorts.patient_table import Layout
from rules.sentences import capitalized, label
from scoring.evaluation import Evaluation
from scoring.report.blocks import Block, Facts, Headlines, Notices, Paragraph, Section
from scoring.report.html import as_document
from scoring.report.sections import model, overview, patients, protected, sources, subgroups
from scoring.report.weak_subgroups import weaknesses

FEATURES_NAMED = 10
NOT_STATED = "Not stated by the site."
NOT_RELEASED = "Nothing has been measured in use: only a release's card has that."
LIMITS = (
    "It has not been clinically validated. Accuracy on past rows does not show that acting on the "
    "list helps.",
    "Rules describe patients who were at high risk. They are not causes, and changing a value "
    "need not change the risk.",
    "The outcome is what the records show. Care that was given elsewhere, or never sought, is "
    "missing, and may be missing more often for some subgroups.",
)
MADE_ELSEWHERE = (
    "The scores were made outside the portal. It cannot tell what they learned from, which inputs "
    "they use, or whether their maker saw the test rows. Ask the maker for their own card."
)


@dataclass(frozen=True, kw_only=True)
class SiteText:
    """What only the site can say. Any of it may be blank."""

    owner: str = ""
    funding: str = ""
    population: str = ""
    outcome: str = ""
    cautions: str = ""
    fairness: str = ""
    external_validation: str = ""
    evidence: str = ""
    schedule: str = ""


@dataclass(frozen=True, kw_only=True)
class Deployment:
    """How a program uses the model. The default is that of an analysis that is not released."""

    release: Sequence[tuple[str, str]] = ()
    outcome_words: str = ""
    flagging: str = "The 10% with the highest risk are flagged."
    site: SiteText = field(default_factory=SiteText)
    draws: Sequence[str] = ()
    alarms: Sequence[str] = ()
    monitoring: Sequence[Block] = (Paragraph(NOT_RELEASED),)


@dataclass(frozen=True)
class Card:
    evaluation: Evaluation
    layout: Layout
    use: Deployment = field(default_factory=Deployment)

    def as_document(self, subtitle: str = "") -> str:
        """`model_card.html`."""
        return as_document("Model card", subtitle, self.sections())

    def sections(self) -> list[Section]:
        return [
            Section("brief", "In brief", self._brief()),
            Section("details", "1. Details and output", self._details()),
            Section("purpose", "2. Purpose", self._purpose()),
            Section("cautions", "3. Cautions", self._cautions()),
            Section("development", "4. Development and inputs", self._development()),
            Section("fairness", "5. Fairness in development", self._fairness()),
            Section("external", "6. External validation", self._external()),
            Section("performance", "7. Performance", self._performance()),
            Section("maintenance", "8. Monitoring in use", self._maintenance()),
            Section("updates", "9. Updates", self._updates()),
        ]

    @property
    def _is_given(self) -> bool:
        return bool(self.layout.columns.risk)

    def _brief(self) -> list[Block]:
        facts = [
            ("Population", self._population()),
            ("Outcome", self._outcome()),
            ("Owner", self.use.site.owner or NOT_STATED),
            *self.use.release,
        ]
        given = [MADE_ELSEWHERE] if self._is_given else []
        return [
            Facts(facts),
            Headlines(overview.model_headlines(self.evaluation)),
            Notices([*given, *self.use.alarms, *weaknesses(self.evaluation.audit)]),
        ]

    def _population(self) -> str:
        said = _lines(self.layout.columns.population, self.use.site.population)
        return said or "The patients in the site's own table. The site has not said who they are."

    def _outcome(self) -> str:
        if said := _lines(self.layout.columns.outcome_definition, self.use.site.outcome):
            return said
        data, words = self.evaluation.data, self.use.outcome_words
        return (
            f"{capitalized(words) or 'A poor outcome'}, as the site's column “{data.outcome}” "
            f"records it. The analysis takes it to cover {count_of(data.outcome_months, 'month')} "
            "after each row."
        )

    def _details(self) -> list[Block]:
        developer = (
            "The site, with Asthma Portal, open-source software that follows Luo et al., JMIR "
            "Medical Informatics 2020. The owner is the contact."
        )
        if self._is_given:
            developer = (
                f"Whoever made the scores in “{self.layout.columns.risk}”. Asthma Portal only "
                "calibrates and explains them. The owner is the contact."
            )
        output = (
            "A prediction: each patient's chance of the outcome, as a percentage and a rank. "
            f"{self.use.flagging} Rules give reasons for a risk and never change it. The "
            "interventions attached to them are recommendations."
        )
        funding = self.use.site.funding or NOT_STATED
        return [Facts([("Developer", developer), ("Funding", funding), ("Output", output)])]

    def _purpose(self) -> list[Block]:
        facts = [
            ("Intended use", "To choose whom to review first for a care management program."),
            ("Intended patients", self._population()),
            ("Intended users", "Care managers, and the clinicians who advise them."),
            ("Role in decisions", "It informs. A person reviews each patient, and decides."),
        ]
        return [Facts(facts)]

    def _cautions(self) -> list[Block]:
        not_for = (
            "Diagnosis, urgent triage, withholding care or coverage, or patients unlike those it "
            "was tested on. A patient who is not flagged may still need help."
        )
        facts = [
            ("Not for", not_for),
            ("Known limits", _lines(*LIMITS)),
            ("The site's cautions", self.use.site.cautions or NOT_STATED),
        ]
        # Section 4 tells of protected inputs, and allows for scores that were made elsewhere.
        notices = overview.model_notices(self.evaluation)
        return [Facts(facts), Notices([n for n in notices if not n.startswith("Protected,")])]

    def _development(self) -> list[Block]:
        data, top = self.evaluation.data, self.evaluation.model.top_features[:FEATURES_NAMED]
        sizes = (
            f"The {name} rows are {count_of(part.with_outcome.of, 'row')} of "
            f"{count_of(part.patients, 'patient')}, {part.with_outcome.count:,} with the outcome."
            for name, part in (("training", data.training), ("test", data.test))
        )
        inputs = f"The table offers {count_of(data.features, 'feature')}."
        if top:
            leans = (
                "The scores go most closely with" if self._is_given else "The model leans most on"
            )
            inputs += f" {leans}: {'; '.join(each.label for each in top)}."
        rows = "The site's own, whose outcome is known."
        if self._is_given:
            rows += " They train only the calibration and the rules, and not the scores."
        transfer = self.evaluation.transfer
        facts = [
            ("Rows", " ".join([rows, data.split, *sizes])),
            ("Method", self.evaluation.model.description),
            ("Inputs", inputs),
            ("Protected inputs", self._protected()),
            ("Other sites", transfer.why if transfer else "No other site's bundle was used."),
        ]
        columns = self.layout.columns
        described = {columns.age, *columns.subgroup, *columns.protected}
        figures = [
            patients.representation(self.evaluation, described),
            sources.sources_table(transfer) if transfer else None,
        ]
        return [Facts(facts), *filter(None, figures)]

    def _protected(self) -> str:
        columns, offered = self.layout.columns, self.evaluation.data.protected
        if self._is_given:
            return "Not known: the scores may use any input, even one that is protected here."
        if facts := self.evaluation.protected:
            said = protected.in_words(facts)
        elif offered:
            said = f"The model may learn from: {', '.join(offered)}."
        else:
            said = "No feature is marked as protected."
        others = [
            label(each.name, each.wording)
            for each in self.layout.features
            if each.name in (columns.age, *columns.subgroup) and not each.protected
        ]
        also = f"Not protected, so the model may learn from them: {', '.join(others)}."
        return _lines(said, also if others else "")

    def _fairness(self) -> list[Block]:
        second = self.evaluation.second_model
        approach = (
            "One cutoff serves everyone. Accuracy, calibration and flags are measured in each "
            "subgroup that the site named (section 7). A protected column gives no reason unless "
            "a clinician allows it."
        )
        facts = [
            ("Approach", approach),
            ("Second model", second.verdict if second else "None was tried for a weak subgroup."),
            ("The site's own steps", self.use.site.fairness or NOT_STATED),
        ]
        return [Facts(facts)]

    def _external(self) -> list[Block]:
        facts = [
            ("By the portal", "None. Every figure here is from this site's own patients."),
            ("By the site or others", self.use.site.external_validation or NOT_STATED),
        ]
        return [Facts(facts)]

    def _performance(self) -> list[Block]:
        evaluation, audit = self.evaluation, self.evaluation.audit
        local = (
            "On this site's test rows, with the top 10% flagged. A model that the portal fits is "
            "measured before it sees those rows, and then fitted again with them. An AUC is the "
            "chance that a patient with the outcome ranks above one without: 0.5 is a coin toss."
        )
        evidence = _lines(*self.use.draws, self.use.site.evidence)
        facts = [
            ("Local validation", local),
            ("Subgroups", _lines(subgroups.verdict(audit), *weaknesses(audit))),
            ("Effect on outcomes", evidence or "The site cites no evaluation."),
        ]
        by_subgroup = [subgroups.forest_plot(audit), subgroups.measures_table(audit)]
        measures = model.measures(evaluation.model.cutoff)
        return [Facts(facts), measures, *(by_subgroup if audit.subgroups else ())]

    def _maintenance(self) -> list[Block]:
        process = (
            "At each refresh, the portal checks the new data for a broken feed and for drift, and "
            "sets earlier lists against the outcomes known by then, overall and by subgroup."
        )
        return [Paragraph(process), *self.use.monitoring]

    def _updates(self) -> list[Block]:
        process = (
            "The model never changes by itself. An admin runs a new analysis, and it reaches the "
            "worklist only when a clinician signs a release. An earlier release can be restored."
        )
        if self._is_given:
            process = (
                "The scores' maker may change them at any time, and the next refresh brings the "
                "change. Their calibration and rules change only when a clinician signs a release."
            )
        schedule = self.use.site.schedule or NOT_STATED
        return [Facts([("Process", process), ("Reviews and corrections", schedule)])]


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
