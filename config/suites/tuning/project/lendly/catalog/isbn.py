def clean(isbn):
    return isbn.replace("-", "").replace(" ", "")


def is_valid(isbn):
    digits = clean(isbn)
    if len(digits) != 13 or not digits.isdigit():
        return False
    return sum(int(d) * (3 if i % 2 else 1) for i, d in enumerate(digits)) % 10 == 0
