"""Dates as people write them."""

import datetime
import re

from souluo.text.folding import fold

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = f"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}"
_NUMERAL = "[〇零一二三四五六七八九十]"
_DATE = re.compile(
    rf"(?<![0-9.])(?P<year>(?:19|20)[0-9]{{2}}) ?(?:[-/.]|年) ?(?P<month>[0-9]{{1,2}}) ?(?:[-/.]|月) ?"
    rf"(?P<day>[0-9]{{1,2}})(?![0-9](?![0-9]:)|\.[0-9])"
    rf"|民国 ?(?P<roc>[0-9]{{2,3}}|{_NUMERAL}{{2,3}}) ?年 ?(?P<roc_month>[0-9]{{1,2}}|{_NUMERAL}{{1,2}}) ?月 ?"
    rf"(?P<roc_day>[0-9]{{1,2}}|{_NUMERAL}{{1,3}}) ?日"
    rf"|(?P<han>[一二][〇零o0一二三四五六七八九]{{3}})年(?P<han_month>{_NUMERAL}{{1,2}})月(?P<han_day>{_NUMERAL}{{1,3}})日"
    rf"|\b(?P<us_month>{_NAME})\.? (?P<us_day>[0-9]{{1,2}})(?:st|nd|rd|th)?,? (?P<us>[0-9]{{4}})\b"
    rf"|\b(?P<uk_day>[0-9]{{1,2}})(?:st|nd|rd|th)?[ -](?P<uk_month>{_NAME})\.?,?[ -](?P<uk>[0-9]{{4}}"
    rf"|(?<=-)[0-9]{{2}})\b"
    rf"|(?<![0-9a-z./-])(?P<short>[0-9]{{2}})-(?P<short_month>[0-9]{{2}})-(?P<short_day>[0-9]{{2}})(?![0-9-])"
)
_IN_URL = re.compile(
    r"[/_t-]((?:19|20)[0-9]{2})([/_-]?)([0-9]{1,2})\2([0-9]{1,2})(?![0-9])|/(20[0-9]{2})[/-]?([0-9]{2})/?([0-9]{2})/"
)
_DIGITS = str.maketrans("〇零o一二三四五六七八九", "000123456789")
_MAX_CHARS = 400


def find_date(text: str) -> datetime.date | None:
    """The first real date in a short text."""
    for found in _DATE.finditer(fold(text[:_MAX_CHARS])):
        year, month, day = (value for name, value in sorted(found.groupdict().items(), key=_year_first) if value)
        offset = 1911 if found["roc"] else 0
        if len(year) == 2 and not offset:
            offset = 2000 if int(year) < 70 else 1900
        if date := date_of(_number(year) + offset, _number(month), _number(day)):
            return date
    return None


def date_in_url(url: str) -> datetime.date | None:
    for found in _IN_URL.finditer(url, 8):
        parts = found.group(1, 3, 4) if found[1] else found.group(5, 6, 7)
        if (found[2] or len("".join(parts)) == 8) and (date := date_of(*map(int, parts))):
            return date
    return None


def date_of(year: int, month: int, day: int) -> datetime.date | None:
    try:
        return datetime.date(year, month, day)
    except ValueError:
        return None


def _year_first(group: tuple[str, object]) -> int:
    return group[0].endswith("month") + 2 * group[0].endswith("day")


def _number(text: str) -> int:
    if text[:3] in _MONTHS:
        return _MONTHS.index(text[:3]) + 1
    tens, ten, ones = text.translate(_DIGITS).partition("十")
    return int(tens.replace("十", "") or 1) * 10 + int(ones.replace("十", "") or 0) if ten else int(tens)
