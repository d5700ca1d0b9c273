"""A dictionary line for a column of categories: their names and their spellings."""

import pandas as pd

from hemobench.config.dictionary import Column
from hemobench.data.cells import meaning, word
from hemobench.data.table import Table
from hemobench.data.words import OPPOSITES, TICKS
from hemobench.errors import listed


def category_line(table: Table, name: str, missing: list[str]) -> Column:
    """``missing`` has the codes that are already known to mean that."""
    cells = table[name]
    counts = pd.Series(cells.counts).groupby(cells.labels).sum()
    counts = counts.sort_values(ascending=False, kind="stable")
    unknown = set(cells.labels[cells.unknown & ~cells.gap])
    gaps = set(cells.labels[cells.gap]) - ({"-"} if any(map(_is_plus, counts.index)) else set())
    missing = list(dict.fromkeys([*missing, *sorted(unknown)]))
    spellings = [text for text in counts.index if text not in gaps and text not in missing]

    if spellings and set(spellings) <= TICKS and "" in gaps:
        values = {
            "no": sorted(gaps & {"", "-"}),
            "yes": [text for text in spellings if text != "yes"],
        }
        return Column(type="category", values=values, missing=missing, doubt="a blank taken as no")
    declared = table.value_labels.get(name, {})
    groups: dict[str, list[str]] = {}
    keys = _same_meaning([declared.get(text, text) for text in spellings])
    for text, key in zip(spellings, keys, strict=True):
        groups.setdefault(key, []).extend(dict.fromkeys([text, declared.get(text, text)]))
    values = {commonest: others for commonest, *others in sorted(groups.values())}
    merged = [text for text in spellings if text not in values]
    doubt = f"{listed(merged)} taken as other spellings" if merged else None
    return Column(type="category", values=values, missing=missing, doubt=doubt)


def with_own_names(table: Table, name: str, line: Column) -> Column:
    """The report names each category as its line does, so a code gives way to its label."""
    if not line.values or name not in table.cells:
        return line
    labels, values = table.value_labels.get(name, {}), {}
    for level, others in line.values.items():
        if (named := labels.get(level)) in others:
            values[named] = [level, *(text for text in others if text != named)]
        else:
            values[table[name].as_spelt(level)] = others
    return line.changed(values=values)


def _is_plus(text: str) -> bool:
    return text.endswith("+") and len(text.strip("+()")) <= 1


def _same_meaning(spellings: list[str]) -> list[str]:
    """For each spelling, a key that it shares with the others that mean the same."""
    keys = [word(meaning(text)) for text in spellings]
    covered = [
        {key: f"side {place}" for place, side in enumerate(scale) for key in keys if key in side}
        for scale in OPPOSITES
    ]
    best = max(covered, key=lambda sides: (len(set(sides.values())), len(sides)))
    if len(set(best.values())) == 2:
        keys = [best.get(key, key) for key in keys]
    # In any language, two words may be typed in full or by their first letters.
    by_initial = {text[0]: key for text, key in zip(spellings, keys, strict=True) if len(text) > 1}
    whole = [by_initial.get(key, key) if key.isalpha() else key for key in keys]
    words = {key for text, key in zip(spellings, keys, strict=True) if len(text) > 1}
    return whole if len(set(whole)) == len(words) == len(by_initial) == 2 else keys
