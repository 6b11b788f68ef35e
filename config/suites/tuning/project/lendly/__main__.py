import argparse

from lendly.catalog.importer import read_books
from lendly.catalog.search import search

parser = argparse.ArgumentParser(prog="lendly")
parser.add_argument("command", choices=["search"])
parser.add_argument("query")
for book in search(read_books("data/books.csv"), parser.parse_args().query):
    print(book.label())
