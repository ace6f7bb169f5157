"""Parsing of dates, with an optional time, as days since 1970-01-01 UTC.

>>> parse_date("1970-01-02T12:00", "dmy"), parse_date("3 Jan 1970", "mdy")
(1.5, 2.0)
>>> parse_date("01/02/1970", "dmy"), parse_date("01/02/1970", "mdy")
(31.0, 1.0)
"""

import re
lazy from datetime import UTC, datetime

DATE_ORDERS = ("dmy", "mdy")

_MONTHS = "january february march april may june july august september october november december"
_SECONDS_PER_DAY = 86_400
_DATE = (
    r"(?ai)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4}))"
    r"(?:[T, ]+(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|(?P<zone>[-+]\d\d(?::?\d\d)?))?)?"
)


def parse_date(cell: str, order: str, century: str = "") -> float | None:
    """Return the value of the stripped `cell`, or None if it is not a valid date.

    `order` applies unless a leading year or a month name fixes the order. A two-digit year is
    valid only if `century` gives its first digits.
    """
    cell = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", cell)
    if re.fullmatch(r"(?:19|20)\d\d-\d\d|[A-Za-z]{3,9}[- ]\d{4}", cell):  # A month is its day 1.
        cell = f"{cell}-1" if cell[0].isdigit() else f"1 {cell}"
    if not (match := re.fullmatch(_DATE, cell)):
        return None
    first, second, third = match.group(2, 3, 4)
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif first.isalpha() or (order == "mdy" and second.isdigit()):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if month.isalpha():
        matches = [i for i, name in enumerate(_MONTHS.split(), 1) if name.startswith(month.lower())]
        month = str(matches[0] if matches else 0)
    elif " " in match["date"] or ("." in match["date"] and len(match["date"]) < 8):
        return None  # Three numbers, or a version such as 1.2.10.
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    date = f"{century * (len(year) == 2)}{year}-{month:0>2}-{day:0>2}"
    try:
        moment = datetime.fromisoformat(
            f"{date}T{hour:02}{match['rest'] or ''}{match['zone'] or ''}"
        )
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / _SECONDS_PER_DAY


def is_date(cell: str) -> bool:
    """Return whether the stripped `cell` is a date in some order and some century."""
    return any(parse_date(cell, order, century="20") is not None for order in DATE_ORDERS)
