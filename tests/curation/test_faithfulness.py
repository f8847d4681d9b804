from curation.actions import edit_draft
from rules.knowledge import suggested_knowledge


def test_the_workbench_measures_the_reasons_under_the_drafts_marks(desk, program, clinician):
    assert "main driver of the risk for 0% of flagged" in desk.read("faithfulness/")

    suggested = suggested_knowledge(desk.bench.binning)
    edit_draft(program=program, change=lambda _: suggested, summary="Accepted", by=clinician)

    text, steadiness = desk.read("faithfulness/"), desk.bench.analysis.evaluation().steadiness
    assert "main driver of the risk for 0% of flagged" not in text
    assert f"Steadiness of the first reason {steadiness:.2f}" in text
