import subprocess
import sys

for number in (7, 12):
    printed = subprocess.check_output([sys.executable, "table.py", str(number)], text=True)
    assert printed.strip().splitlines() == [f"{number} x {i} = {number * i}" for i in range(1, 11)], printed
