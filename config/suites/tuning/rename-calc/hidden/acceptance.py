import subprocess
import sys

import orders

assert orders.order_total([(3, 3), (1, 2)]) == 11
assert not hasattr(orders, "calc"), "the old name is still there"
assert subprocess.check_output([sys.executable, "main.py"], text=True) == "3 items, total 18\n"
