from lendly.config import setting
from lendly.errors import Blocked, LimitReached
from lendly.loans.loan import Loan
from lendly.loans.opening import first_open_day
from lendly.members.limits import may_borrow_more
from lendly.util.dates import add_days


def check_out(member, book, today):
    if member.owed_cents >= setting("fines", "block_cents"):
        raise Blocked(member.name)
    if not may_borrow_more(member):
        raise LimitReached(member.name)
    loan = Loan(book, first_open_day(add_days(today, setting("loans", "days"))))
    member.loans.append(loan)
    return loan
