from lendly.catalog.book import Book
from lendly.members.member import Member

DUNE = Book("9780441013593", "Dune", "Frank Herbert", 1965)


def member(tier="adult"):
    return Member("Ada", "ada@example.org", tier)
