"""Generic code names no family, method, step, paper or metric. It asks their records."""

import ast
import re

import pytest

from hemobench.config.paper import PAPERS
from hemobench.config.registered import Families
from hemobench.evaluation.metrics import METRICS
from hemobench.files import PACKAGE
from hemobench.registry import FAMILIES, STEPS

GENERIC = ("commands", "jobs", "reporting", "evaluation", "saved", "stages", "config")
HOMES = {"evaluation/metrics.py"}

METHODS = {method for _, family in Families() for method in family.methods()}
KEYS = {*FAMILIES, *STEPS, *METHODS, *(paper.name for paper in PAPERS.iterdir())}
KEYS |= {key for key, metric in METRICS.items() if key != metric.name}
NEVER_A_PLAIN_WORD = re.compile(
    r"(?i:hmcbcg|rf_svm|smote|svc_)|\b(SVMs?|KNE|KNU|DESKNN|SMA|ENN|GBDT|XGBoost|LR)\b"
    r"|^Top$"
)


def named_in(source):
    """The names that code uses as values or identifiers. Docstrings may give examples."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Constant(str(text)) if id(node) not in docstrings:
                if text in KEYS or NEVER_A_PLAIN_WORD.search(text):
                    yield text
            case ast.Name(name) | ast.Attribute(attr=name):
                if name in FAMILIES or NEVER_A_PLAIN_WORD.search(name):
                    yield name


@pytest.mark.parametrize("package", GENERIC)
def test_generic_code_names_nothing(package):
    files = {file.relative_to(PACKAGE).as_posix() for file in (PACKAGE / package).rglob("*.py")}
    found = {name: list(named_in((PACKAGE / name).read_text("utf-8"))) for name in files - HOMES}
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.parametrize(
    "code",
    ['method[:3] == "Top"', 'hasattr(model, "svc_")', "families.baselines", 'score("auc")'],
)
def test_the_search_finds_each_kind_of_naming(code):
    assert list(named_in(code))


def test_no_rule_names_a_family():
    rules = "".join(file.read_text() for file in PACKAGE.parent.glob("rules/*.smk"))
    assert "build_pool" in rules
    assert not [name for name in (*FAMILIES, *METHODS) if re.search(rf"\b{name}\b", rules)]
