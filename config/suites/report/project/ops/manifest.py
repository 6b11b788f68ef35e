import csv


def read_manifest(path):
    with open(path, newline="", encoding="utf-8") as file:
        return [{**row, "cents": int(row["cents"])} for row in csv.DictReader(file)]
