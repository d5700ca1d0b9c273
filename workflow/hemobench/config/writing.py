"""Writing values as a person would type them in a config."""

import json
import re
from collections.abc import Iterator
from typing import Any

from hemobench.config.cohort import limit_in
from hemobench.config.dictionary import Column
from hemobench.config.outcome import Outcome

_PLAIN = re.compile(r"0|-?[1-9][0-9]{0,14}|[^\W\d](?:[\w ()/.%+-]*[\w)%])?")
RESHAPE_COMMENTS = {
    "take": "  # first, last, min, max or mean, within the window",
    "window": "  # No later result is used. It counts from 'index', or else the first result.",
    "facts": "  # These need no date, so each must be known by the window's end.",
    "ends": "  # A patient is left out if one of these comes before the window's end.",
    "rare_below": "  # A test that fewer patients had gets the role ignore.",
}
_NOT_TEXT = {"y", "n", "yes", "no", "true", "false", "on", "off", "null"}


def as_yaml(value: object) -> str:
    """A value as it would be typed in a config, on one line and with quotes only where needed.

    >>> as_yaml({"Hb (g/dL)": ["yes", "999", "<5", "a, b"], "laboratory": False})
    '{Hb (g/dL): ["yes", 999, "<5", "a, b"], laboratory: false}'
    """
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{as_yaml(key)}: {as_yaml(each)}" for key, each in value.items()) + "}"
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_yaml, value)) + "]"
    if isinstance(value, float):
        return f"{value:.12f}".rstrip("0").rstrip(".")
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)


def dictionary_lines(settings: dict[str, Any], columns: dict[str, Column]) -> Iterator[str]:
    """The keys that say who a patient is, and then a line for each column."""
    for key in ("patient", "blank_ids", "fill_down"):
        if settings[key]:
            yield f"{key}: {as_yaml(settings[key])}"
    if reshape := settings["reshape"]:
        yield "reshape:"
        for key, value in dict(reshape).items():
            if value not in (None, {}) and (value != [] or key == "facts"):
                yield f"  {key}: {as_yaml(value)}{RESHAPE_COMMENTS.get(key, '')}"
    yield "columns:"
    for name, line in columns.items():
        keys = {"role": line.role} | line.model_dump(exclude_defaults=True)
        if line.values and not any(line.values.values()):
            keys["values"] = list(line.values)
        yield f"  {as_yaml(name)}: {as_yaml(keys | ({'doubt': line.doubt} if line.doubt else {}))}"


def _condition_in_words(texts: list[str]) -> str:
    phrases = [limit.format_phrase() for limit in map(limit_in, texts) if limit]
    return " and ".join(phrases) or " or ".join(texts)


def question_in(cohort: dict[str, Any], verb: str = "being") -> str:
    """What is predicted, and in whom.

    >>> question_in({"outcome": "Stage", "positive": ["3", "4"], "keep": {"Age": [">= 18"]}})
    "'Stage' being 3 or 4, in those whose 'Age' was 18 or more"
    """
    kept = [
        f"whose '{name}' was {_condition_in_words(texts)}" for name, texts in cohort["keep"].items()
    ]
    among = f", in those {' and '.join(kept)}" if kept else ""
    return Outcome.among(cohort).in_words(verb) + among
