"""The units that files state. Each reader returns a factor, or refuses what it does not know."""

from __future__ import annotations

import re

from gridsolve._errors import InvalidArgumentError

# Each is a pattern of spellings, with the unit's size in metres, minutes, km/h or square metres.
LENGTHS = {
    r"m|met(er|re)s?|masl|m ?a\.s\.l\.": 1.0,
    r"km|kilomet(er|re)s?": 1e3,
    r"dm|decimet(er|re)s?": 0.1,
    r"cm|centimet(er|re)s?": 0.01,
    r"mm|millimet(er|re)s?": 1e-3,
    r"(international )?(ft|foot|feet)": 0.3048,
    r"(us|survey|us survey) ?(ft|foot|feet)|(ft|foot|feet) ?us": 1200 / 3937,
    r"mi|miles?": 1609.344,
}
TIMES = {r"s|secs?|seconds?": 1 / 60, r"mins?|minutes?": 1.0, r"h|hrs?|hours?": 60.0, "days": 1440}
_SPEEDS = {
    r"kmh|kph|kmph|km h": 1.0,
    r"mph": 1.609344,
    r"mps|ms|m s": 3.6,
    r"kn|kts?|knots?": 1.852,
}
_AREAS = {r"ha|hectares?": 1e4, r"acres?": 4046.8564224}
_CELL = r"(grid ?)?cell|pixel|px"
_PEOPLE = r"(number of )?(people|persons?|inhabitants?|population|pop|residents|households|count)?"
_NONE = r"|1|-|none|unitless|dimensionless|unknown"


def find(units: dict[str, float], text: str) -> float | None:
    """Returns the size of a unit among these, if it is one."""
    words = _tidied(text)
    return next((size for name, size in units.items() if re.fullmatch(name, words)), None)


def is_stated(text: str | None) -> bool:
    """Tells a unit from the words that files have for none."""
    return text is not None and not re.fullmatch(_NONE, _tidied(text))


def unknown(name: str, unit: str, example: str) -> InvalidArgumentError:
    """Returns the refusal of a unit."""
    return InvalidArgumentError(
        f"{name} is in {unit!r}, which is not understood as its unit; say what it is, as in "
        f'units={{"{name}": "{example}"}}',
        name,
    )


def km_per_hour(text: str) -> float | None:
    """Reads a speed."""
    top, bottom = _ratio(text)
    length, time = find(LENGTHS, top), find(TIMES, bottom)
    return length / time * 60 / 1000 if length and time else find(_SPEEDS, text)


def friction(text: str) -> tuple[str, float | None] | None:
    """Reads a time for a length. Returns the time's symbol, and the metres, or None for a cell."""
    top, bottom = _ratio(text)
    time, length = find(TIMES, top), find(LENGTHS, bottom)
    if time is None or not (length or re.fullmatch(_CELL, bottom)):
        return None
    return next(
        symbol for symbol in ("s", "min", "h", "days") if find(TIMES, symbol) == time
    ), length


def square_metres(text: str) -> float | None:
    """Reads people for an area. Returns that area, or 0 if they are simply counted."""
    top, bottom = _ratio(text)
    if not re.fullmatch(_PEOPLE, top):
        return None
    if re.fullmatch(f"|{_CELL}", bottom):
        return 0
    squared = re.fullmatch(r"(?:square|sq\.?) ?(.+)|(.+?) ?(?:\^?2|sq)", bottom)
    side = find(LENGTHS, squared[1] or squared[2]) if squared else None
    return side**2 if side else find(_AREAS, bottom)


def of_heading(heading: str) -> str | None:
    """Returns the unit in brackets in a column's heading, or one among its words."""
    if bracketed := re.search(r"[(\[](.+)[)\]]", heading):
        return bracketed[1].removeprefix("in ")
    words = _tidied(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)).split()
    runs = [words[start:end] for start in range(len(words)) for end in range(len(words), start, -1)]
    # A lone letter is a unit only at the end, as in delay_s.
    texts = (" ".join(run) for run in runs if run == words[-1:] or len("".join(run)) > 1)
    return next((text for text in texts if km_per_hour(text) or find(TIMES, text)), None)


def _tidied(text: str) -> str:
    return re.sub(r"[\s_]+|(?<=[a-z])-(?=[a-z])", " ", text.lower().replace("²", "2")).strip()


def _ratio(text: str) -> tuple[str, str]:
    # CF writes "m s-1" and "people km-2".
    words = re.sub(r" (\w+)\^?-(?:1|(2))$", r"/\1\2", _tidied(text))
    top, _, bottom = re.sub(r"\b(per|an?)\b", "/", words, count=1).partition("/")
    return top.strip(), bottom.strip()
