import pytest

from pulse.base.clock import date_orders, parse_time, stamp

AFTERNOON = 1_769_958_300  # 2026-02-01T15:05:00Z


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-02-01T15:05:00Z",
        "2026-02-01t15:05:00z",
        "2026-02-01 15:05:00 UTC",
        "2026/02/01 15:05:00",
        "2026/02/01 15:05",
        "2026-02-01 3:05:00 PM",
        "2026-02-01 03:05 pm",
        "01.02.2026 15:05:00",
        "1.2.2026 15:05",
        "1 Feb 2026 15:05:00",
        "01 Feb 2026 15:05",
        "Feb 1, 2026 15:05:00",
        "Feb 1, 2026 3:05 PM",
        "Sun, 01 Feb 2026 15:05:00 GMT",
        "Sun, 01 Feb 2026 16:05:00 +0100",
        "2026-02-01 18:05 GMT+3",
        "1769958300000",
    ],
)
def test_a_time_with_one_reading_is_read(spelling):
    assert parse_time(spelling) == AFTERNOON


@pytest.mark.parametrize(
    "spelling",
    [
        "01/02/2026 15:05",
        "01-02-26 15:05",
        "2026-02-01 15:05 CST",
        "15:05 01/02/2026",
        "20/04/23",
        "13/13/2026",
        "15:05",
        "Feb 1",
        "soon",
        "",
        "9" * 400,
    ],
)
def test_a_time_with_several_readings_or_none_is_refused(spelling):
    with pytest.raises(ValueError, match="is not a time"):
        parse_time(spelling)


@pytest.mark.parametrize(
    ("spelling", "other_rows", "day"),
    [
        ("04/20/2023 12:00 AM", [], "2023-04-20"),
        ("Thu 20-04-2023 00:00", [], "2023-04-20"),
        ("4/20/23 12:00\u202fAM", [], "2023-04-20"),
        ("04/04/2023", [], "2023-04-04"),
        ("04/05/2023", ["04/20/2023 9:00", 0, "2023-04-21"], "2023-04-05"),
        ("04/05/2023", ["20/04/2023"], "2023-05-04"),
        ("04.05.2023", ["04.20.2023"], "2023-04-05"),
        ("20/04/2023", ["04/20/2023"], "2023-04-20"),
    ],
)
def test_a_dates_order_is_known_from_itself_or_the_other_rows(spelling, other_rows, day):
    assert stamp(parse_time(spelling, date_orders([spelling, *other_rows]))).startswith(f"{day}T00:00")


def test_rows_that_disagree_on_the_order_settle_nothing():
    with pytest.raises(ValueError, match="is not a time"):
        parse_time("04/05/2023", date_orders(["20/04/2023", "04/20/2023"]))
