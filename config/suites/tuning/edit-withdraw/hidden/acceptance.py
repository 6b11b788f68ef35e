import unittest

from bank import Account

account = Account("Ada", 20)
account.deposit(5)
with unittest.TestCase().assertRaises(ValueError):
    account.withdraw(26)
assert account.balance == 25
account.withdraw(25)
assert account.history == [5, -25]
assert account.summary() == "Ada: 0.00"
