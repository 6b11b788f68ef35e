YEARLY_CENTS = {"child": 0, "student": 600, "adult": 900}


def yearly_dues(tier):
    return YEARLY_CENTS[tier]
