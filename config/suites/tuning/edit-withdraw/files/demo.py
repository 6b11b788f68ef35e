from bank import Account

account = Account("Ada", 20)
account.deposit(5)
print(account.summary())
