MAX_ITEMS = {"child": 3, "student": 6, "adult": 10}


def may_borrow_more(member):
    return len(member.loans) < MAX_ITEMS[member.tier]
