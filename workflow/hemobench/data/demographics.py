"""Which features say how old a patient is, and of which sex."""

from hemobench.config.dictionary import Column
from hemobench.data.cells import label
from hemobench.data.headers import names_a_sex, names_an_age
from hemobench.data.words import FEMALE, MALE


def age_and_sex(lines: dict[str, Column]) -> dict[str, str]:
    """The feature that holds each, where there is one. The shortest header is the plainest."""
    features = sorted((name for name, line in lines.items() if line.role == "feature"), key=len)
    ages = [name for name in features if names_an_age(name)]
    sexes = [
        name
        for name in features
        if lines[name].values and (names_a_sex(name) or _has_both_sexes(lines[name]))
    ]
    return {kind: names[0] for kind, names in (("age", ages), ("sex", sexes)) if names}


def female_level(line: Column) -> str | None:
    """Beside an F, an M is male. A code such as 1 or 2 could be either."""
    females = [level for level in line.values if label(level) in FEMALE | {"f"}]
    return females[0] if len(females) == 1 else None


def _has_both_sexes(line: Column) -> bool:
    return all({*map(label, line.values)} & words for words in (MALE, FEMALE))
