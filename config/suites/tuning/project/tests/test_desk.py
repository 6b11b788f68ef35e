import unittest
from datetime import date

from lendly.errors import LimitReached
from lendly.loans.checkout import check_out
from lendly.loans.returns import check_in
from tests.samples import DUNE, member


class DeskTest(unittest.TestCase):
    def test_due_date(self):
        self.assertEqual(check_out(member(), DUNE, date(2024, 3, 4)).due, date(2024, 3, 25))

    def test_due_date_over_christmas(self):
        self.assertEqual(check_out(member(), DUNE, date(2021, 12, 4)).due, date(2021, 12, 27))

    def test_children_borrow_three(self):
        child = member("child")
        for _ in range(3):
            check_out(child, DUNE, date(2024, 3, 4))
        self.assertRaises(LimitReached, check_out, child, DUNE, date(2024, 3, 4))

    def test_late_return(self):
        ada = member()
        loan = check_out(ada, DUNE, date(2024, 3, 4))
        self.assertEqual(check_in(ada, loan, date(2024, 3, 28)), 60)
