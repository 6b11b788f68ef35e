import json


def to_json(row):
    return json.dumps(row, sort_keys=True)


def to_xml(row):
    return "".join(f"<{key}>{value}</{key}>" for key, value in row.items())


def to_csv(row):
    return ",".join(str(value) for value in row.values())
