import pytest

from asthma_portal.pages.templatetags.portal import duration, options, percent


@pytest.mark.parametrize(
    ("share", "places", "shown"),
    [
        (0.123, 0, "12%"),
        (0.123, 1, "12.3%"),
        (0, 0, "0%"),
        (0.004, 0, "<1%"),
        (0.0004, 1, "<0.1%"),
        (0.996, 0, ">99%"),
        (1, 0, "100%"),
        (None, 0, "–"),
        (float("nan"), 0, "–"),
    ],
)
def test_percent(share, places, shown):
    assert percent(share, places) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0.26, "0.3 s"), (42.2, "42 s"), (119.7, "2 min 0 s"), (None, "–")]
)
def test_duration(seconds, shown):
    assert duration(seconds) == shown


def test_options_stay_text_and_one_is_chosen():
    assert options({'"><b>': "A & <b>", 2: "Two"}, 2) == (
        '<option value="&quot;&gt;&lt;b&gt;">A &amp; &lt;b&gt;</option>'
        '<option value="2" selected>Two</option>'
    )
