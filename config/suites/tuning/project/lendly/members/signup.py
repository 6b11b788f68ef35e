from lendly.billing.dues import yearly_dues
from lendly.members.limits import MAX_ITEMS
from lendly.members.member import Member


def sign_up(name, email, tier):
    if tier not in MAX_ITEMS:
        raise ValueError(f"unknown tier: {tier}")
    return Member(name.strip(), email.strip().lower(), tier, yearly_dues(tier))
