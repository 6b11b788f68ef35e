import unittest

from helpers import parse_bool

for word in ("on", " ON ", "true", "yes", "1"):
    assert parse_bool(word) is True, word
for word in ("off", "Off", "false", "no", "0"):
    assert parse_bool(word) is False, word
with unittest.TestCase().assertRaises(ValueError):
    parse_bool("maybe")
