from lendly.config import setting


def fine_for(loan, today):
    cents = loan.days_over(today) * setting("fines", "cents_per_day")
    return min(cents, setting("fines", "cap_cents"))
