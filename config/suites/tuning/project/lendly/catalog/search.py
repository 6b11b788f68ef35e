from lendly.util.text import fold


def search(books, query):
    words = fold(query).split()
    found = [b for b in books if all(w in fold(f"{b.title} {b.author}") for w in words)]
    return sorted(found, key=lambda book: book.title)
