from years import days_in, decade

assert [days_in(year) for year in (2100, 2400, 1996)] == [365, 366, 366]
assert decade(1987) == 1980
