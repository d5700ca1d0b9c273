"""A declared estimator or one of its settings, as a methods section has it."""

import re
from typing import Any

from hemobench.config.code_paths import with_file_names
from hemobench.config.writing import as_yaml
from hemobench.own_code import is_file, place_and_name
from hemobench.wording import joined

LIBRARY_NAMES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_NAMES_CODE = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*|.+\.py:[\w.]+")


def estimator_in_words(use: str, settings: dict[str, Any]) -> str:
    """
    >>> estimator_in_words("/home/ana/steps.py:Bag", {"of": {"use": "sklearn.svm:SVC", "C": 2}})
    'Bag from the file steps.py, with of = (SVC from scikit-learn, with C = 2)'
    """
    place, name = place_and_name(with_file_names(use))
    package = place.partition(".")[0]
    source = f"the file {place}" if is_file(place) else LIBRARY_NAMES.get(package, package)
    what = f"{name} from {source}" if place else name
    given = joined(f"{key} = {value_in_words(value)}" for key, value in settings.items())
    return f"{what}, with {given}" if given else what


def value_in_words(value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("use"), str):
        settings = {key: each for key, each in value.items() if key != "use"}
        return f"({estimator_in_words(value['use'], settings)})"
    if isinstance(value, dict):
        pairs = (f"{key}: {value_in_words(each)}" for key, each in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(value_in_words, value))}]"
    if isinstance(value, str) and _NAMES_CODE.fullmatch(value):
        return estimator_in_words(value, {})
    return as_yaml(value)
