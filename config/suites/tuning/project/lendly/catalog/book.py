from dataclasses import dataclass


@dataclass(frozen=True)
class Book:
    isbn: str
    title: str
    author: str
    year: int

    def label(self):
        return f"{self.title} ({self.author}, {self.year})"
