from lendly.members.limits import may_borrow_more
from lendly.members.signup import sign_up

for tier, items, cents in [("child", 3, 0), ("student", 6, 600), ("adult", 10, 900), ("senior", 12, 450)]:
    member = sign_up("Ada", "ada@example.org", tier)
    assert member.owed_cents == cents, tier
    member.loans = [None] * (items - 1)
    assert may_borrow_more(member), tier
    member.loans.append(None)
    assert not may_borrow_more(member), tier
