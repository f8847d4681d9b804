"""The draft and its edits, releases, and feedback on reasons."""

from collections.abc import Hashable
from dataclasses import replace

from django.db import models
from django.urls import reverse

from asthma_portal.caching import cached, cached_property
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program, User
from rules.explainer import Explainer
from rules.items import Item
from rules.knowledge import Knowledge, resolve
from rules.knowledge.starter import unreviewed_texts
from rules.knowledge.stored import knowledge_from_text, rule_from_text
from rules.rule_set import RuleSet
from scoring.models import Analysis


@cached(16)
def _knowledge(text: str) -> Knowledge:
    return knowledge_from_text(text) if text else Knowledge()


@cached(8)
def _explainer(rule_set: RuleSet, text: str) -> Explainer:
    return Explainer(rule_set, resolve(_knowledge(text), rule_set.binning))


class DraftManager(models.Manager["Draft"]):
    def of(self, program: Program) -> "Draft":
        """Get the program's draft. It is blank and unsaved until someone edits it."""
        draft = (
            self.select_related("analysis__cohort", "analysis__program")
            .filter(program=program)
            .first()
            or Draft()
        )
        draft.program = program
        if draft.analysis is None:
            draft.analysis = Analysis.objects.finished().filter(program=program).first()
        return draft

    def locked(self, program: Program) -> "Draft":
        """Get the draft, and make other edits wait until the caller's transaction ends."""
        program.locked(pause_work=False)
        return self.of(program)


class Draft(models.Model):
    """The knowledge that a program's clinicians share, and the analysis that they review it on.

    It follows the newest analysis until the first edit. After that a clinician moves it on.
    """

    program = models.OneToOneField(Program, models.PROTECT, related_name="+")
    analysis = models.ForeignKey(Analysis, models.SET_NULL, null=True, related_name="+")
    stored_knowledge = models.TextField()
    version = models.PositiveIntegerField(default=0, help_text="That of its last edit.")

    objects = DraftManager()

    def __str__(self) -> str:
        return "The draft"

    @property
    def knowledge(self) -> Knowledge:
        return _knowledge(self.stored_knowledge)

    def explainer(self, rule_set: RuleSet) -> Explainer:
        return _explainer(rule_set, self.stored_knowledge)


def draft_knowledge(program: Program) -> Knowledge | None:
    """Get the knowledge that a new analysis starts with; None if the draft is blank."""
    knowledge = Draft.objects.of(program).knowledge
    return knowledge if knowledge.entries else None


class Edit(models.Model):
    """One step of a draft: the entries that it took out, and those that it put in.

    `applied` is its effect on the ranges of `analysis`. The two differ because a mark carries
    over to the ranges around it, and so marking one range writes down the others too.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    version = models.PositiveIntegerField()
    summary = models.TextField()
    stored_before = models.TextField()
    stored_after = models.TextField()
    analysis = models.ForeignKey(Analysis, models.SET_NULL, null=True, related_name="+")
    stored_applied_before = models.TextField(default="")
    stored_applied_after = models.TextField(default="")
    undoes = models.OneToOneField("self", models.PROTECT, null=True, related_name="undone_by")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-version"]
        constraints = [
            models.UniqueConstraint(fields=["program", "version"], name="each_version_once")
        ]

    def __str__(self) -> str:
        return self.summary

    @property
    def audit_name(self) -> str:
        return f"change {self.version}"

    @cached_property
    def before(self) -> Knowledge:
        return knowledge_from_text(self.stored_before)

    @cached_property
    def after(self) -> Knowledge:
        return knowledge_from_text(self.stored_after)

    @cached_property
    def applied(self) -> tuple[Knowledge, Knowledge]:
        """The affected entries as applied, before and after. Version 0.1.0 kept only the stored."""
        if not self.stored_applied_before:
            return self.before, self.after
        texts = (self.stored_applied_before, self.stored_applied_after)
        before, after = (knowledge_from_text(text) for text in texts)
        return before, after

    @cached_property
    def touched(self) -> set[Hashable]:
        """The names of what it changed, down to one range's decision or one attachment."""
        before, after = map(_facts, self.applied)
        return {name for name in before | after if before.get(name) != after.get(name)}


def _facts(knowledge: Knowledge) -> dict[Hashable, object]:
    facts: dict[Hashable, object] = dict(replace(knowledge, marks=()).entries.items())
    for mark in knowledge.marks:
        facts[mark.item, "allowed"] = mark.allowed
        facts[mark.item, "implication"] = mark.implication or None
        facts |= {(mark.item, "intervention", name): True for name in mark.interventions}
    return facts


class EditedFeature(models.Model):
    """A feature that an edit touched, so that its history is found without reading every edit."""

    edit = models.ForeignKey(Edit, models.CASCADE, related_name="features")
    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class ReleaseManager(models.Manager["Release"]):
    def published(self, program: Program) -> "Release | None":
        return self.filter(program=program).select_related("analysis", "by").first()


class Release(models.Model):
    """An analysis and knowledge, signed by a clinician. It is never changed or deleted.

    The last is the published one, so restoring adds a copy.

    `job` builds its worklist.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="+")
    stored_knowledge = models.TextField()
    note = models.TextField()
    restored_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ReleaseManager()

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["program", "number"], name="each_release_number_once"),
            models.CheckConstraint(condition=~models.Q(note=""), name="releases_have_a_note"),
        ]

    def __str__(self) -> str:
        return f"Release {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("curation:release", args=[self.program.slug, self.number])

    @property
    def audit_name(self) -> str:
        return f"release {self.number}"

    @property
    def knowledge(self) -> Knowledge:
        return _knowledge(self.stored_knowledge)

    def explainer(self) -> Explainer:
        """Apply the release's knowledge to its rules. The process caches the last few."""
        return _explainer(self.analysis.rule_set(), self.stored_knowledge)

    @cached_property
    def unreviewed(self) -> set[str]:
        """The texts that pages label as model-written."""
        return unreviewed_texts(self.knowledge)

    @cached_property
    def descriptions(self) -> dict[str, str]:
        return {each.name: each.description for each in self.knowledge.interventions}

    def holds(self, analysis: Analysis, knowledge: Knowledge) -> bool:
        return self.analysis_id == analysis.pk and self.knowledge.entries == knowledge.entries


class FeedbackQuerySet(models.QuerySet["Feedback"]):
    def open(self, program: Program) -> "FeedbackQuerySet":
        return self.filter(release__program=program, closed_at=None)


class Feedback(models.Model):
    """Someone's verdict on a reason. It names the rule, and never the patient.

    From a card in an EHR, it has a `sender` in place of `by`, and no items if the card had no rule.
    """

    class Verdict(models.TextChoices):
        WRONG = "wrong", "Wrong"
        UNHELPFUL = "unhelpful", "Not helpful"
        DISMISSED = "dismissed", "Dismissed"

    release = models.ForeignKey(Release, models.PROTECT, related_name="+")
    stored_items = models.TextField()
    verdict = models.CharField(max_length=10, choices=Verdict)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    sender = models.TextField(blank=True)
    comment = models.TextField(blank=True, help_text="It may name a patient, so closing erases it.")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    closed_at = models.DateTimeField(null=True)

    objects = FeedbackQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(by=None) ^ models.Q(sender=""), name="feedback_has_one_author"
            )
        ]

    def __str__(self) -> str:
        return self.get_verdict_display()

    @property
    def items(self) -> tuple[Item, ...]:
        return rule_from_text(self.stored_items)
