import csv

from lendly.catalog.book import Book
from lendly.catalog.isbn import clean, is_valid


def read_books(path):
    with open(path, newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if is_valid(row["isbn"])]
    return [Book(clean(r["isbn"]), r["title"], r["author"], int(r["year"])) for r in rows]
