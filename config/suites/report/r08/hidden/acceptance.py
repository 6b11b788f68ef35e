import export

assert not hasattr(export, "to_xml"), "it is still there"
assert export.to_json({"b": 1, "a": 2}) == '{"a": 2, "b": 1}'
assert export.to_csv({"b": 1, "a": 2}) == "1,2"
