from orders import calc, item_count

basket = [(4, 2), (10, 1)]
print(item_count(basket), "items, total", calc(basket))
