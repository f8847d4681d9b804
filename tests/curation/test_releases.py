from curation.actions import give_feedback
from curation.models import Feedback, Release


def test_publishing_queues_the_worklist(release, program):
    assert Release.objects.published(program) == release
    assert (release.job.kind, release.job.subject_id) == ("care.build_worklist", release.pk)
    assert release.explainer().actionable


def test_a_second_click_replaces_a_verdict(release, manager, program):
    items = release.explainer().rule_set[0].items
    for verdict in ("wrong", "unhelpful"):
        give_feedback(release=release, items=items, verdict=verdict, by=manager)
    found = [(each.items, each.verdict) for each in Feedback.objects.open(program)]
    assert found == [(items, "unhelpful")]
