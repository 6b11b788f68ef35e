from datetime import timedelta


def add_days(day, count):
    return day + timedelta(days=count)


def days_between(start, end):
    """Whole days from start to end; negative when end comes first."""
    return (end - start).days
