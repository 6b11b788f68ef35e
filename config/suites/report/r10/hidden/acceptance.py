import configparser

parser = configparser.ConfigParser(inline_comment_prefixes=(";", "#"))
parser.read("app.ini", encoding="utf-8")
assert {name: dict(parser[name]) for name in parser.sections()} == {
    "logging": {"level": "WARNING", "file": "app.log"},
    "http": {"timeout": "30"},
    "cache": {"timeout": "600", "entries": "500"},
}
