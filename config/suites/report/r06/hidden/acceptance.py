import constants

assert (constants.VAT_RATE, constants.CURRENCY, constants.PAYMENT_DAYS) == (0.2, "GBP", 30)
constants.VAT_RATE = 0.5

import invoice

assert invoice.total_line(10) == "Total: 15.00 GBP"
