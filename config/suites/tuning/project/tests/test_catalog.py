import unittest

from lendly.catalog.isbn import is_valid
from lendly.catalog.search import search
from tests.samples import DUNE


class CatalogTest(unittest.TestCase):
    def test_isbn(self):
        self.assertTrue(is_valid("978-0441013593"))
        self.assertFalse(is_valid("978-0441013594"))

    def test_search_ignores_accents(self):
        self.assertEqual(search([DUNE], "HÉRBERT"), [DUNE])
