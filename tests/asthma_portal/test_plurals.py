from asthma_portal.plurals import count_of


def test_only_exactly_one_is_singular():
    assert [count_of(number, "day") for number in (0, 1, 1.0, 1.5, 1_200_000)] == [
        "0 days", "1 day", "1 day", "1.5 days", "1,200,000 days",
    ]  # fmt: skip
    assert [count_of(n, "analysis", "analyses") for n in (1, 2)] == ["1 analysis", "2 analyses"]
