from lendly.config import setting
from lendly.errors import Blocked, LimitReached
from lendly.loans.opening import first_open_day
from lendly.util.dates import add_days


def renew(loan, today):
    if loan.days_over(today):
        raise Blocked("late items cannot be renewed")
    if loan.renewals >= setting("loans", "renewals"):
        raise LimitReached("no renewals left")
    loan.renewals += 1
    loan.due = first_open_day(add_days(loan.due, setting("loans", "days")))
