"""Table 1 states each predictor's unit once."""

from types import SimpleNamespace

import pytest

from hemobench.config.dictionary import Column
from hemobench.reporting.core.characteristics import _with_unit


@pytest.mark.parametrize(
    ("name", "unit", "expected"),
    [
        ("Age (yrs)", "yrs", "Age (yrs)"),
        ("Age [y]", "years", "Age [y]"),
        ("Age", "yrs", "Age (yrs)"),
        ("Hb (g/dL)", "g/dL", "Hb (g/dL)"),
    ],
)
def test_label_has_its_unit_once(name, unit, expected):
    dictionary = SimpleNamespace(columns={name: Column(type="number", unit=unit)})
    assert _with_unit(name, SimpleNamespace(dictionary=dictionary)) == expected
