import unicodedata


def fold(text):
    """Lower case without accents, for matching."""
    parts = unicodedata.normalize("NFD", text.lower())
    return "".join(c for c in parts if not unicodedata.combining(c))
