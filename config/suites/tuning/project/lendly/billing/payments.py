from lendly.util.money import parse_amount


def pay(member, amount):
    """Takes a payment as typed at the desk, and returns the change in cents."""
    cents = parse_amount(amount)
    taken = min(cents, member.owed_cents)
    member.owed_cents -= taken
    return cents - taken
