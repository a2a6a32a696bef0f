from pulse.base.clock import BEAT, DAY
from pulse.dashboard.timeline import SLICES, timeline
from pulse.mood import DEFAULTS
from pulse.mood.state import Record

START = 1_800_000_000


def idle(count, start=START):
    return [Record(start + n * BEAT, "idle", DEFAULTS, "neutral") for n in range(count)]


def times(drawn, note="at"):
    return [point["at"] for point in drawn["points"] if note in point]


def test_a_day_is_drawn_whole():
    records = idle(288)
    assert times(timeline(records)) == [record.at for record in records]


def test_a_single_record_is_a_point_in_every_range():
    drawn = timeline(idle(1))
    assert times(drawn) == [START]
    assert [one["beats"] for one in drawn["ranges"]] == [1, 1, 1, 1]


def test_a_full_history_is_thinned_but_keeps_its_ends_and_every_triggered_beat():
    records = idle(16_000)
    records[7::97] = triggered = [r._replace(outcome="appraised", triggered=True) for r in records[7::97]]
    drawn = timeline(records)
    assert times(drawn, "triggered") == [record.at for record in triggered]
    assert {records[0].at, records[-1].at, *(record.at - BEAT for record in triggered)} <= set(times(drawn))
    assert len(drawn["points"]) <= 3 * SLICES + 2 * len(triggered)


def test_thinning_keeps_a_peak_that_triggered_nothing():
    records = idle(16_000)
    records[1234] = records[1234]._replace(dims={**DEFAULTS, "snark": 0.9})
    assert records[1234].at in times(timeline(records))


def test_totals_count_what_was_thinned_away():
    records = [record._replace(read=2, themes=("praise",)) for record in idle(16_000)]
    totals = {one["name"]: (one["beats"], one["read"], one["themes"]) for one in timeline(records)["ranges"]}
    assert totals["All"] == (16_000, 32_000, [("praise", 16_000)])
    assert totals["6 hours"] == (73, 146, [("praise", 73)])


def test_the_lines_break_where_no_beat_ran():
    resumed = START + 20 * DAY
    drawn = timeline(idle(3000) + idle(3000, resumed))
    assert times(drawn, "resumed") == [resumed]
    assert START + 2999 * BEAT in times(drawn)


def test_the_owners_change_is_marked_and_is_no_beat():
    records = idle(5000)
    records[50] = records[50]._replace(outcome="reset")
    drawn = timeline(records)
    assert times(drawn, "owner") == [records[50].at]
    assert drawn["ranges"][-1]["beats"] == 4999


def test_records_from_a_clock_that_ran_ahead_do_not_stretch_the_chart():
    records = idle(3) + idle(2, START + 400 * DAY) + idle(3, START + 3 * BEAT)
    assert times(timeline(records)) == [START + n * BEAT for n in range(6)]
