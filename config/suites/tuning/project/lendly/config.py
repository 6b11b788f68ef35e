import configparser
import os
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "settings"


def setting(section, key):
    parser = configparser.ConfigParser()
    environment = os.environ.get("LENDLY_ENV", "defaults")
    parser.read([FOLDER / "defaults.ini", FOLDER / f"{environment}.ini"])
    return parser.getint(section, key)
