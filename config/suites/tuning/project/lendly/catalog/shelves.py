from lendly.util.text import fold


def shelf_mark(book):
    surname = book.author.split()[-1]
    return f"{fold(surname)[:3].upper()} {book.year}"
