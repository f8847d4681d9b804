from rules.items import Item
from rules.knowledge.stored import rule_from_text, rule_to_text


def test_a_rule_is_spelled_as_earlier_feedback_has_it():
    """Feedback on one rule is grouped by this text, so not even the keys' order may change."""
    rule = (Item("ed_visits", above=2.0), Item("smoker", values=("1",)))
    text = (
        '{"format":"rule","version":1,"content":['
        '{"feature":"ed_visits","above":2.0,"up_to":null,"values":[]},'
        '{"feature":"smoker","above":null,"up_to":null,"values":["1"]}]}'
    )
    assert rule_to_text(rule) == text
    assert rule_from_text(text) == rule
