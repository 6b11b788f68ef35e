from pathlib import Path

assert not list(Path().glob("*.csv")), "some were not moved"
for month, sales in [("january", 40), ("february", 52), ("march", 47)]:
    assert Path("data", f"{month}.csv").read_text() == f"day,sales\n1,{sales}\n"
