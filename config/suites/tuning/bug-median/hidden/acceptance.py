from stats import median, spread

assert median([10, 30]) == 20
assert median([7]) == 7
assert spread([2, 9, 4]) == 7
