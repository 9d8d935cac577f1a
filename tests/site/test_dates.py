from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from edgesig.errors import EdgesigError
from edgesig.site.dates import read_period
from edgesig.site.hours import describe_hours, read_hours


@pytest.mark.parametrize(
    "typed",
    [
        "2027-03-31",
        "2027/3/31",
        "31/03/2027",
        "3/31/2027",
        "31.3.2027",
        "31/03/27",
        "31 March 2027",
        "31st Mar 2027",
        "Mar 31, 2027",
        "31-Mar-27",
        "Wed 31 Mar 2027",
        "2027-03-31 00:00:00",
        "20270331",
    ],
)
def test_a_last_day_counts_however_it_is_typed(typed):
    assert read_period("", typed).end == datetime(2027, 4, 1).timestamp()


def test_times_and_the_order_of_day_and_month():
    assert (
        read_period("01/02/2027", "1/2/2027 5:30 pm", "day-first").end
        == datetime(2027, 2, 1, 17, 30).timestamp()
    )
    assert read_period("01/02/2027", "never", "month-first").start == datetime(2027, 1, 2).timestamp()
    assert read_period("", "9999-12-31").end is None


@pytest.mark.parametrize(
    "typed", ["01/02/2027", "27-03-28", "46477", "March", "31/02/2027", "2027", "1900-01-01", "tbc"]
)
def test_a_date_is_never_guessed(typed):
    with pytest.raises(EdgesigError, match=typed):
        read_period("", typed)


@pytest.mark.parametrize(
    "typed",
    [
        "2090-03-15T15:21:15+00:00",
        "2090-03-15T15:21:15.000Z",
        "2090-03-15 17:21:15.123456+0200",
        "2090-03-15 10:21:15-05",
        "2090-03-15 15:21:15 UTC",
        "2090-03-15 15:21:15 +0000 UTC",
        "20900315T152115Z",
        "20900315152115.0Z",
        "Wed, 15 Mar 2090 15:21:15 GMT",
        "Wed Mar 15 2090 16:21:15 GMT+0100 (Central European Standard Time)",
        "2090-03-15T16:21:15+01:00[Europe/Paris]",
        "3/15/2090, 4:21:15 PM",
    ],
)
def test_an_instant_as_programs_write_it(typed):
    instant = datetime(2090, 3, 15, 15, 21, 15, tzinfo=UTC).timestamp()
    assert read_period("", typed, None, ZoneInfo("Europe/Berlin")).end == instant


def test_midnight_with_a_zone_is_an_instant_and_not_a_whole_day():
    assert read_period("", "2090-03-15T00:00:00Z").end == datetime(2090, 3, 15, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Mon-Fri 08:00-18:00; Sat 09:00-12:00", "Mon-Fri 08:00-18:00; Sat 09:00-12:00"),
        ("monday – friday 8:00 to 18:00, saturday 9am-12pm", "Mon-Fri 08:00-18:00; Sat 09:00-12:00"),
        ("Mo,We 8-12, 13.30-17", "Mon 08:00-12:00, 13:30-17:00; Wed 08:00-12:00, 13:30-17:00"),
        ("Sun 22:00-06:00", "Mon 00:00-06:00; Sun 22:00-24:00"),
        ("Sat-Mon 18:00-00:00", "Mon 18:00-24:00; Sat-Sun 18:00-24:00"),
        ("weekends", "Sat-Sun 00:00-24:00"),
        ("18:00-20:00", "Mon-Sun 18:00-20:00"),
        ("Daily 00:00-24:00", "Mon-Sun 00:00-24:00"),
    ],
)
def test_hours_as_people_type_them(typed, meant):
    assert describe_hours(read_hours(typed)) == meant


@pytest.mark.parametrize(
    "typed",
    [
        *(
            "37.5",
            "evenings",
            "Mon-Fri 9-5",
            "Mon-Fri 1-5",
            "Sat 6-9",
            "Mon 9:00-5:00",
            "Mon 09:00-05:00",
            "Mon 8:00-12:00, 1:00-5:00",
            "Mon 9-5pm",
            "Mon 08:00-08:00",
            "Mon 25:00-26:00",
        ),
        *(
            "Mon-Fri; 08:00-18:00",
            "08:00-18:00 Mon-Fri",
            "Mon 8-12, Tue",
            "not Sun",
            "Mon 08:00",
            "T 8-12",
            ";",
        ),
    ],
)
def test_hours_are_never_guessed(typed):
    with pytest.raises(EdgesigError, match="are no hours"):
        read_hours(typed)
