def format_cents(cents):
    return f"{cents // 100}.{cents % 100:02} EUR"


def parse_amount(text):
    return round(float(text.replace(",", ".")) * 100)
