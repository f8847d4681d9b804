"""A long list stores only its top first reasons. Whoever reads further gets the same ones."""

from care.models import Worklist
from care.worklist.explaining import explain_ranks
from care.worklist.export import export_rows
from care.worklist.listing import Query, View, WorklistSearch, entries_by_key


def test_reasons_that_are_not_stored_are_those_of_the_patients_pages(
    api, worklist, manager, client_for, entry_at, next_year, refresh_with, monkeypatch
):
    monkeypatch.setattr("care.building.entries.REASONS_STORED", 10)
    refresh_with(next_year())
    live = Worklist.objects.live(worklist.program)
    assert live.entries.exclude(first_reason="").count() == 10
    whole = explain_ranks(live, range(1, live.flagged + 1))
    right = [
        whole.explainer.headline(rules[0], whole.matches, nth) if rules else "No rule fits."
        for nth, rules in enumerate(whole.rules)
    ] + [""] * 5

    listing = WorklistSearch(live, manager)
    keys = listing.keys(Query(View.EVERYONE))[: len(right)][::-1]
    assert [each.first_reason for each in entries_by_key(keys)] == right[::-1]
    header, rows, _ = export_rows(listing, keys)
    assert [row[header.index("First reason")] for row in rows] == right[::-1]
    page = client_for(manager).get(f"/{live.program.slug}/worklist/")
    assert [each.first_reason for each in page.context["entries"]] == right[:25]
    assert api.ask(f"patients/{entry_at(60).patient.key}")["first_reason"] == right[59]

    first = api.ask("worklist", limit=5)
    refresh_with(next_year(lambda frame: frame.assign(bmi=frame["bmi"].to_numpy()[::-1])))
    rest = api.ask("worklist", cursor=first["next_cursor"], limit=len(right) - 5)
    assert [line["first_reason"] or "" for line in first["items"] + rest["items"]] == right
