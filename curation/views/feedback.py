"""What those who read the reasons have said about them."""

from collections import Counter
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from asthma_portal.programs.access import ProgramRequest
from curation import browsing
from curation.actions import close_feedback
from curation.models import Feedback
from curation.views.workbench_page import at_workbench, page, page_of
from curation.workbench import Workbench

REASONS_PER_PAGE = 25


@dataclass(frozen=True)
class ReasonFeedback:
    """A reason with its open feedback, newest first, and the rule that now stands for it."""

    sentence: str
    feedback: list[Feedback]
    now: browsing.RuleLine | None

    @property
    def verdicts(self) -> list[tuple[str, int]]:
        return Counter(map(str, self.feedback)).most_common()

    @property
    def people(self) -> list[str]:
        return list(dict.fromkeys(str(each.by or each.sender) for each in self.feedback))

    @property
    def comments(self) -> list[Feedback]:
        return [each for each in self.feedback if each.comment]


@at_workbench
def feedback(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    still_open = Feedback.objects.open(bench.program).select_related("by", "release")
    still_open = still_open.defer("release__stored_knowledge")
    if request.method == "POST":
        named = set(request.POST.getlist("close"))
        numbers = [each.pk for each in still_open if str(each.pk) in named]
        close_feedback(program=bench.program, numbers=numbers, by=request.user)
        messages.success(request, "The feedback is closed.")
        return redirect(request.path)
    by_rule: dict[str, list[Feedback]] = {}
    for each in still_open:
        by_rule.setdefault(each.stored_items, []).append(each)
    most_first = sorted(by_rule.values(), key=len, reverse=True)
    listed = page_of(request, most_first, REASONS_PER_PAGE)
    questioned = [_questioned(bench, own) for own in listed]
    return page(request, bench, "feedback", page=listed, questioned=questioned)


def _questioned(bench: Workbench, own: list[Feedback]) -> ReasonFeedback:
    if not (items := own[0].items):
        return ReasonFeedback("Cards in the EHR that gave no rule", own, None)
    now = browsing.lines(bench, browsing.standing_for(bench, items)[:1])
    return ReasonFeedback(bench.words.rule(items), own, next(iter(now), None))
