"""Analyses, their files, and site bundles."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.db import models
from django.urls import reverse

from asthma_portal.caching import cached, cached_property
from asthma_portal.files.models import StoredFile
from asthma_portal.formats import Format, Upgrade
from asthma_portal.jobs.models import BaseShard, Job
from asthma_portal.programs.models import Program, User
from cohorts.models import Cohort
from rules.rule_set import RuleSet
from scoring.analysis.fit import FIT, FitFacts
from scoring.code_version import code_version
from scoring.evaluation import SUMMARY, Evaluation
from scoring.risk.model import RiskModel
from scoring.risk.storage import model_from_bytes
from scoring.settings.analysis import Settings, SourceSite
from scoring.settings.description import in_words
from scoring.settings.stored import SETTINGS
from scoring.sharing.bundle import Bundle, read_bundle
from scoring.sharing.export import BundleOrder
from scoring.worklist.ranking import Ranking

Content = TypeVar("Content")
ORDER = Format("bundle order", BundleOrder, (Upgrade(),))


class Part(models.TextChoices):
    """The files of an analysis, in the order in which its stages write them."""

    MODEL = "model.json"
    FIT = "fit.parquet"
    PLAN = "plan.json"
    MINED = "mined.parquet"
    RULES = "rules.parquet"
    RANKING = "ranking.parquet"
    SUMMARY = "summary.json"


class AnalysisQuerySet(models.QuerySet["Analysis"]):
    def finished(self) -> "AnalysisQuerySet":
        return self.filter(finished_at__isnull=False)


class Analysis(models.Model):
    """A cohort and settings, and the model, rules and report that come of them.

    Once finished it never changes. `job` is the latest job that ran its stages.
    """

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="+")
    stored_settings = models.TextField()
    workers = models.PositiveSmallIntegerField(default=1, help_text="How many share the mining.")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    headline = models.JSONField(default=dict, help_text="The few figures that lists show.")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    objects = AnalysisQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "analyses"

    def __str__(self) -> str:
        return f"Analysis {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("scoring:analysis", args=[self.program.slug, self.pk])

    @cached_property
    def settings(self) -> Settings:
        return SETTINGS.from_json(self.stored_settings.encode()).opened()

    @property
    def settings_in_words(self) -> str:
        return in_words(self.settings)

    @property
    def unfinished_jobs(self) -> list[Job]:
        """The jobs that have not finished, with failed and canceled ones first."""
        jobs = [self.job, *(shard.job for shard in self.shards.all())]
        unfinished = [job for job in jobs if job and not job.is_finished]
        return sorted(unfinished, key=lambda job: job.is_active)

    def files(self) -> dict[str, StoredFile]:
        return {output.part: output.file for output in self.outputs.select_related("file")}

    def bundles(self) -> list[Bundle]:
        """Load the bundles that its settings name as sources."""
        return [source.bundle() for source in SourceBundle.named_in(self.settings, self.program)]

    def rule_set(self) -> RuleSet:
        return self.load(Part.RULES, RuleSet.from_bytes)

    def ranking(self) -> Ranking:
        """Load the ranking of the cohort's current patients or, if it has none, its test rows."""
        return self.load(Part.RANKING, Ranking.from_bytes)

    def risk_model(self) -> RiskModel:
        return self.load(Part.MODEL, model_from_bytes)

    def importance(self) -> dict[str, float]:
        return self.load(Part.FIT, _fit_facts).importance

    def evaluation(self) -> Evaluation:
        return self.load(Part.SUMMARY, SUMMARY.from_json)

    def left_out(self) -> dict[str, str]:
        """The columns that give the outcome away, and the sign of it in each."""
        return self.load(Part.FIT, _fit_facts).left_out

    def load(self, part: Part, parse: Callable[[bytes], Content]) -> Content:
        """A file's content. The process keeps the last few, so treat it as read-only."""
        file = self.outputs.select_related("file").get(part=part).file
        return cast(Content, _parsed(file, file.sha256, parse))


def _fit_facts(data: bytes) -> FitFacts:
    return FIT.from_parquet(data)[0]


@cached(24)
def _parsed(file: StoredFile, checksum: str, parse: Callable[[bytes], Any]) -> Any:
    return parse(file.read())


class Output(models.Model):
    """One file of an analysis. Analyses that agree on a stage's settings share its file."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="outputs")
    part = models.CharField(max_length=30)
    made_by = models.CharField(max_length=64, default=code_version, help_text="A code version.")
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["analysis", "part"], name="each_part_once")]

    def __str__(self) -> str:
        return self.part


class Shard(BaseShard):
    """One worker's share of the mining. It is deleted once the shares are put together."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="shards")

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["analysis", "number"], name="each_shard_once")
        ]

    def __str__(self) -> str:
        return f"Share {self.number + 1} of the mining"


class SourceBundle(models.Model):
    """Another site's bundle. Settings name it by `checksum`."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    site = models.CharField(max_length=80)
    checksum = models.CharField(max_length=64)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["site", "-id"]
        constraints = [
            models.UniqueConstraint(fields=["program", "checksum"], name="each_source_once")
        ]

    def __str__(self) -> str:
        return f"Bundle from {self.site}"

    def get_absolute_url(self) -> str:
        return reverse("scoring:source", args=[self.program.slug, self.pk])

    @classmethod
    def named_in(cls, settings: Settings, program: Program) -> list["SourceBundle"]:
        checksums = [source.checksum for source in settings.model.sources]
        return list(cls.objects.filter(program=program, checksum__in=checksums))

    @property
    def source(self) -> SourceSite:
        return SourceSite(self.site, self.checksum)

    def bundle(self) -> Bundle:
        return _bundle(self.file)


class OwnBundle(models.Model):
    """A bundle for other sites. It has a `file` once its job has finished."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    cohort = models.ForeignKey(Cohort, models.PROTECT, related_name="+")
    stored_order = models.TextField()
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")
    notices = models.JSONField(default=list)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = "site bundle"

    def __str__(self) -> str:
        return f"Bundle {self.pk}: {self.order.site}"

    def get_absolute_url(self) -> str:
        return reverse("scoring:own_bundle", args=[self.program.slug, self.pk])

    @cached_property
    def order(self) -> BundleOrder:
        return ORDER.from_json(self.stored_order.encode())

    def bundle(self) -> Bundle:
        assert self.file is not None
        return _bundle(self.file)


def _bundle(file: StoredFile) -> Bundle:
    return cast(Bundle, _parsed(file, file.sha256, read_bundle))
