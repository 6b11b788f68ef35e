import unittest

from years import days_in, is_leap


class YearsTest(unittest.TestCase):
    def test_ordinary_years(self):
        self.assertEqual(days_in(2023), 365)
        self.assertEqual(days_in(2024), 366)

    def test_centuries(self):
        self.assertFalse(is_leap(1900))
        self.assertTrue(is_leap(2000))
