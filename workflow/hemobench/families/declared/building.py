"""From a config's ``{use: ..., setting: ...}`` to the object that it describes."""

import inspect
import re
from functools import partial
from typing import Any

from hemobench.config.code_paths import with_file_names
from hemobench.errors import InputError, nearest
from hemobench.own_code import blaming, is_own, resolve
from hemobench.stages.parts import derive_seed

SEED_NAMES = ("random_state", "seed")
_AS_TYPED = {"None": None, "nan": float("nan"), "np.nan": float("nan")}
_FLOAT = re.compile(r"[-+]?(inf|\d+\.?\d*[eE][-+]?\d+)")


def build(described: dict[str, Any], seed: int) -> Any:
    """Call a class or a function with its settings. Its seed is ours, unless they give one."""
    use, given = described["use"], {key: to for key, to in described.items() if key != "use"}
    maker, name = resolve(use), with_file_names(use)
    if not callable(maker):
        raise InputError(f"'{name}' is neither a class nor a function.")
    with blaming(f"Setting up '{name}'"):
        accepted = inspect.signature(maker).parameters
        settings = {key: _value(to, derive_seed(seed, key)) for key, to in given.items()}
        nested = {key: settings.pop(key) for key in given if "__" in key}
        names = _setting_names(maker)
        for key, value in settings.items():
            if names is not None and key not in names:
                hint = nearest(key, names) or "It takes none."
                raise InputError(f"'{name}' has no setting '{key}'. {hint}")
            if (
                isinstance(value, list)
                and key in accepted
                and isinstance(accepted[key].default, tuple)
            ):
                settings[key] = tuple(value)
        # A splitter that doesn't shuffle refuses a seed.
        if settings.get("shuffle", "n_splits" not in accepted or "shuffle" not in accepted):
            settings = {key: seed for key in SEED_NAMES if key in (names or accepted)} | settings
        made = maker(**settings)
        if nested:
            made.set_params(**nested)
        if hasattr(made, "_parameter_constraints") and not is_own(made):
            made._validate_params()  # scikit-learn would wait for the fit.
    return made


def _setting_names(maker: Any) -> list[str] | None:
    """None if it takes any. XGBoost would take any too, and ignore a misspelt one."""
    accepted = inspect.signature(maker).parameters.values()
    if not any(each.kind == each.VAR_KEYWORD for each in accepted):
        return [each.name for each in accepted]
    required = [
        each for each in accepted if each.default is each.empty and each.kind != each.VAR_KEYWORD
    ]
    if hasattr(maker, "get_params") and not required and not is_own(maker):
        return list(maker().get_params(deep=False))
    return None


def _value(given: Any, seed: int) -> Any:
    """Undo what YAML does to Python's values, and build whatever is nested."""
    match given:
        case {"use": str(use), **settings}:
            if inspect.isclass(function := resolve(use)):
                return build(given, seed)
            return partial(function, **_value(settings, seed)) if settings else function
        case dict():
            return {_key(key): _value(to, derive_seed(seed, key)) for key, to in given.items()}
        case [str(), {"use": _} | "drop" | "passthrough", *_]:  # a named part of an ensemble
            return tuple(_value(each, seed) for each in given)
        case list():
            return [_value(each, derive_seed(seed, place)) for place, each in enumerate(given)]
        case str() if _FLOAT.fullmatch(given):
            return float(given)
        case str():
            return _AS_TYPED.get(given, given)
    return given


def _key(key: str) -> str | int:
    return int(key) if key in ("0", "1") else key
