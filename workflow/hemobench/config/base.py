"""What every part of the config shares."""

import re
import unicodedata
from math import isfinite
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from hemobench.errors import nearest


def tidy(text: object) -> str:
    """A header or a value as text, without stray, doubled or invisible spaces."""
    text = unicodedata.normalize("NFC", str(text)).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(text.split())


def _scalar_text(value: Any) -> Any:
    return value if isinstance(value, list | dict | None) else tidy(value)


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def plain_values(value: Any) -> Any:
    """A library's settings, in a form that JSON keeps: keys, infinity and NaN become text.

    >>> plain_values({0: float("-inf"), "a": [float("nan"), 1.5]})
    {'0': '-inf', 'a': ['nan', 1.5]}
    """
    if isinstance(value, dict):
        return {str(key): plain_values(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain_values(each) for each in value]
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def _method_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w ()+,%&-]{0,59}", name):
        raise ValueError(
            "a method's name is also a file's, so it takes up to 60 letters, digits, spaces and "
            "_ ( ) + , % & -."
        )
    return name


Text = Annotated[str, BeforeValidator(_scalar_text)]
"""A column's name or a cell's value. YAML reads some of those as numbers or booleans."""
Texts = Annotated[list[Text], BeforeValidator(as_list)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
"""A name that is safe in a path and as a target on the command line."""
MethodName = Annotated[Text, AfterValidator(_method_name)]
Setting = Annotated[Any, BeforeValidator(plain_values)]
Choices = Annotated[list[Setting], BeforeValidator(as_list), Field(min_length=1)]
Share = Annotated[float, Field(gt=0, lt=1)]


def require(name: object, valid: Any, what: str) -> None:
    if name not in valid:
        raise ValueError(f"'{name}' is not {what}. {nearest(name, valid)}")


def named_or(section: type[BaseModel]) -> BeforeValidator:
    """For a key that takes a name or a mapping. A fault in the mapping is reported alone."""

    def validated(given: Any) -> Any:
        return section.model_validate(given) if isinstance(given, dict) else given

    return BeforeValidator(validated)


def faults_in(error: ValidationError) -> list[str]:
    return [
        f"{'.'.join(map(str, fault['loc'])) or 'top level'}: "
        + fault["msg"].removeprefix("Value error, ")
        for fault in error.errors()
    ]


class Section(BaseModel):
    """A mapping that refuses unknown keys. A key with nothing under it takes the defaults.

    The docstring under each key is its entry in the manual, which ``describe.py`` generates.
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        is_closed = cls.model_config["extra"] == "forbid"
        for key in given if is_closed and isinstance(given, dict) else ():
            require(key, cls.model_fields, "a known key")
        return {} if given is None else given
