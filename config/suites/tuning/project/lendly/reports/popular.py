from collections import Counter


def most_borrowed(loans, count=10):
    return Counter(loan.book.title for loan in loans).most_common(count)
