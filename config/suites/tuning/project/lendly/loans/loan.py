from dataclasses import dataclass
from datetime import date

from lendly.catalog.book import Book
from lendly.util.dates import days_between


@dataclass
class Loan:
    book: Book
    due: date
    renewals: int = 0

    def days_over(self, today):
        return max(0, days_between(self.due, today))
