from lendly.billing.fines import fine_for


def check_in(member, loan, today):
    fine = fine_for(loan, today)
    member.loans.remove(loan)
    member.owed_cents += fine
    return fine
