from datetime import date

from lendly.loans.loan import Loan
from lendly.loans.renewal import renew
from lendly.notices.reminders import reminder
from tests.samples import DUNE, member

loan = Loan(DUNE, date(2024, 3, 4))
assert not hasattr(loan, "days_over"), "the old name is still there"
assert loan.days_late(date(2024, 3, 9)) == 5
assert reminder(member(), loan, date(2024, 3, 6)) == "Dear Ada, Dune is 2 days late (0.40 EUR)."
renew(loan, date(2024, 3, 1))
assert (loan.due, loan.renewals) == (date(2024, 3, 25), 1)
