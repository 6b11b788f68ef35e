import sys
from collections import Counter

from manifest import read_manifest

for code, count in Counter(row["code"] for row in read_manifest(sys.argv[1])).items():
    if count > 1:
        print(code, "was scanned", count, "times")
