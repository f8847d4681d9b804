from care.building import entries
from care.models import Worklist
from care.models.names import detail_labels, display_name, search_text
from care.worklist.explaining import explain_ranks
from cohorts.models import Patient
from scoring.worklist import ranking

NAMES = ["Søren O'Brien", "李 明", 'a "quoted" 100% \\ ?', None, "555 01 23", "x" * 300]


def test_entries_written_in_bulk_are_as_if_made_one_by_one(
    worklist, next_year, refresh_with, monkeypatch
):
    def with_odd_names(frame):
        odd = {4 * n + 3: name for n, name in enumerate(NAMES)}
        names = [odd.get(row, name) for row, name in enumerate(frame["name"])]
        ids = frame["patient_id"]
        return frame.assign(name=names, patient_id=ids.mask(frame.index < 80, "n" + ids))

    monkeypatch.setattr(entries, "WRITTEN_AT_ONCE", 70)
    monkeypatch.setattr(entries, "RANKS_IN_A_BAND", 150)
    monkeypatch.setattr(ranking, "SCORED_AT_ONCE", 300)
    refresh_with(next_year(with_odd_names))
    live = Worklist.objects.live(worklist.program)
    table, flagged = live.ranking().table, explain_ranks(live, range(1, live.flagged + 1))
    risks, tokens = live.release.analysis.risk_model().risk(table), live.group_tokens()
    lines = list(live.entries.select_related("patient").order_by("rank"))
    assert [each.patient.record_number for each in lines] == table.ids
    for row, line in enumerate(lines):
        id, cells = table.ids[row], table.details.iloc[row].fillna("")
        shown = {label: cells[name] for name, label in detail_labels(table).items()}
        own = [(label, value) for label, value in shown.items() if value]
        assert (line.rank, line.risk) == (row + 1, risks[row])
        assert list(map(tuple, line.details)) == own
        assert line.name == (display_name(own) or id)[:255]
        assert line.search == search_text([id, *shown.values()])
        assert line.groups == "".join(tokens.get(pair, "") for pair in own)
        assert bool(line.flagged_since) == bool(line.first_reason) == (row < live.flagged)
    assert [each.first_reason for each in lines[: live.flagged]] == [
        flagged.explainer.headline(rules[0], flagged.matches, nth) if rules else "No rule fits."
        for nth, rules in enumerate(flagged.rules)
    ]
    newcomer = Patient.objects.get(record_number="n00000")
    assert (Patient.objects.get(key=newcomer.key), newcomer.key.version) == (newcomer, 4)
