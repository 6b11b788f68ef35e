from lendly.billing.fines import fine_for
from lendly.util.money import format_cents


def reminder(member, loan, today):
    days = loan.days_over(today)
    if not days:
        return None
    fine = format_cents(fine_for(loan, today))
    return f"Dear {member.name}, {loan.book.title} is {days} days late ({fine})."
