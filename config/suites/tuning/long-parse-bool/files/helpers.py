"""Small helpers shared by the reporting scripts."""

import datetime
import re
import unicodedata


def clamp(value, low, high):
    """Keep value between low and high."""
    return max(low, min(high, value))


def percent(part, whole):
    """part as a percentage of whole, or 0 when whole is 0."""
    if whole == 0:
        return 0.0
    return round(100 * part / whole, 1)


def chunks(items, size):
    """Split a list into lists of at most size items."""
    return [items[i:i + size] for i in range(0, len(items), size)]


def flatten(rows):
    """Join a list of lists into one list."""
    return [item for row in rows for item in row]


def unique(items):
    """Drop repeats, keeping the first of each."""
    seen = set()
    result = []
    for item in items:
        if item not in seen:
            seen.add(item)
            result.append(item)
    return result


def group_by(items, key):
    """Map each key to the items that have it."""
    groups = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def running_total(values):
    """The sum so far at each position."""
    total = 0
    result = []
    for value in values:
        total += value
        result.append(total)
    return result


def moving_average(values, window):
    """The mean of each run of window values."""
    if window < 1:
        raise ValueError("window must be at least 1")
    starts = range(len(values) - window + 1)
    return [sum(values[i:i + window]) / window for i in starts]


def strip_accents(text):
    """Replace accented letters with plain ones."""
    parts = unicodedata.normalize("NFD", text)
    return "".join(c for c in parts if not unicodedata.combining(c))


def snake_case(name):
    """Turn CamelCase into snake_case."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def initials(name):
    """The first letter of each word, in capitals."""
    return "".join(word[0].upper() for word in name.split())


def pluralize(count, noun):
    """A count with its noun."""
    suffix = "" if count == 1 else "s"
    return f"{count} {noun}{suffix}"


def parse_bool(text):
    """Read a yes or no from a settings file."""
    word = text.strip().lower()
    if word in ("true", "yes", "1"):
        return True
    if word in ("false", "no", "0"):
        return False
    raise ValueError(f"not a boolean: {text}")


def parse_range(text):
    """Turn '3-6' into [3, 4, 5, 6]."""
    first, _, last = text.partition("-")
    return list(range(int(first), int(last or first) + 1))


def parse_pairs(text):
    """Turn 'a=1;b=2' into a dictionary."""
    pairs = (part.split("=", 1) for part in text.split(";") if part)
    return {key.strip(): value.strip() for key, value in pairs}


def format_size(size):
    """A number of bytes in the largest unit that fits."""
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.0f} TB"


def format_duration(seconds):
    """Seconds as h:mm:ss."""
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}"


def ordinal(number):
    """1st, 2nd, 3rd and so on."""
    if 10 <= number % 100 <= 20:
        return f"{number}th"
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def mask_email(address):
    """Hide all but the first letter of the mailbox."""
    mailbox, _, domain = address.partition("@")
    return f"{mailbox[:1]}***@{domain}"


def is_weekend(day):
    """Whether a date is a Saturday or a Sunday."""
    return day.weekday() >= 5


def next_workday(day):
    """The first weekday after day."""
    day += datetime.timedelta(days=1)
    while is_weekend(day):
        day += datetime.timedelta(days=1)
    return day


def quarter(day):
    """The quarter of the year, from 1 to 4."""
    return (day.month - 1) // 3 + 1


def week_start(day):
    """The Monday of the week that holds day."""
    return day - datetime.timedelta(days=day.weekday())


def deep_get(data, path, default=None):
    """Follow a dotted path through nested dictionaries."""
    for key in path.split("."):
        if not isinstance(data, dict) or key not in data:
            return default
        data = data[key]
    return data


def merge(base, extra):
    """Merge nested dictionaries, extra winning."""
    result = dict(base)
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merge(result[key], value)
        else:
            result[key] = value
    return result


def render_table(rows):
    """Rows of cells as aligned text."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows)]
    lines = []
    for row in rows:
        cells = (str(cell).ljust(width) for cell, width in zip(row, widths))
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
