from lendly.config import setting
from lendly.util.dates import add_days


def last_pickup_day(shelved_on):
    return add_days(shelved_on, setting("holds", "shelf_days"))


def has_lapsed(shelved_on, today):
    return today > last_pickup_day(shelved_on)
