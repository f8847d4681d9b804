from scoring.report.blocks import Facts, Section
from scoring.report.text import as_text


def test_facts_are_given_a_paragraph_for_each_line():
    facts = Facts([("Owner", "Nobody.\nAsk the desk."), ("Funding", "None.")])
    text = as_text([Section("card", "Card", [facts])])
    assert text == "Owner: Nobody.\n\nAsk the desk.\n\nFunding: None.\n"
