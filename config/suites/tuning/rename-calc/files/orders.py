def calc(lines):
    return sum(price * quantity for price, quantity in lines)


def item_count(lines):
    return sum(quantity for _, quantity in lines)
