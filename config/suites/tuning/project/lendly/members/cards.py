def card_number(serial):
    body = f"{serial:07}"
    return body + str(sum(map(int, body)) % 10)


def is_card(number):
    return len(number) == 8 and number.isdigit() and card_number(int(number[:7])) == number
