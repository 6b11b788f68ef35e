from datetime import date

from lendly.loans.loan import Loan
from lendly.loans.opening import is_open
from lendly.loans.renewal import renew
from tests.samples import DUNE

loan = Loan(DUNE, date(2023, 4, 9))
renew(loan, date(2023, 4, 3))
assert loan.due == date(2023, 5, 2), loan.due
assert not is_open(date(2021, 12, 25)) and not is_open(date(2021, 12, 26))
