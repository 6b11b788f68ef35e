import sys
from collections import Counter

from manifest import read_manifest

totals = Counter()
for row in read_manifest(sys.argv[1]):
    totals[row["country"]] += row["cents"]
for country, cents in totals.most_common():
    print(f"{country} {cents / 100:.2f}")
