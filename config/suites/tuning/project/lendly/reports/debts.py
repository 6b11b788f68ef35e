from lendly.util.money import format_cents


def debtors(members):
    owing = sorted((m for m in members if m.owed_cents), key=lambda m: -m.owed_cents)
    return [f"{m.name}: {format_cents(m.owed_cents)}" for m in owing]
