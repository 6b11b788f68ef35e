from lendly.util.dates import add_days

CLOSED_WEEKDAYS = {6}
HOLIDAYS = {(1, 1), (5, 1), (12, 25)}


def is_open(day):
    return day.weekday() not in CLOSED_WEEKDAYS and (day.month, day.day) not in HOLIDAYS


def first_open_day(day):
    if not is_open(day):
        day = add_days(day, 1)
    return day
