from constants import CURRENCY


def vat(net):
    return round(net * 0.2, 2)


def total_line(net):
    return f"Total: {net + vat(net):.2f} {CURRENCY}"
