"""A score's formula: arithmetic on columns, and never code."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from hemobench.errors import InputError, listed
from hemobench.wording import counted

FUNCTIONS = ("sqrt", "log", "ln", "log10", "log2", "exp", "abs", "min", "max")
LONGEST = 1000
_AS_TYPED = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "≥": ">=", "≤": "<="})
_WORDS = {"and", "or", "not", "if", "else"}
_PIECE = re.compile(
    r"""`(?P<quoted>[^`]+)` | (?P<text>"[^"]*"|'[^']*') | (?P<number>\d[\w.]*)"""
    r"""| (?P<call>[^\W\d]\w*(?=\s*\()) | (?P<name>[^\W\d]\w*) | (?P<sign>.)""",
    re.VERBOSE,
)
_ALLOWED = (
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UnaryOp, ast.USub, ast.UAdd),
    *(ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
    *(ast.BoolOp, ast.And, ast.Or, ast.Not, ast.IfExp, ast.Call, ast.Name, ast.Load, ast.Constant),
)


@dataclass(frozen=True)
class Formula:
    tree: ast.expr
    columns: dict[str, str]
    """The column that each name in the tree stands for."""

    @property
    def is_rule(self) -> bool:
        """Whether its value is always 0 or 1."""
        pending = [self.tree]
        while pending:
            match pending.pop():
                case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Constant(0 | 1):
                    pass
                case ast.IfExp(_, left, right) | ast.BinOp(left, ast.Mult(), right):
                    pending += [left, right]
                case ast.Call(ast.Name("min" | "max"), arguments):
                    pending += arguments
                case _:
                    return False
        return True


def parse_formula(text: str) -> Formula:
    """
    >>> list(parse_formula("Age * AST / (`Platelets (10^9/L)` * sqrt(ALT))").columns.values())
    ['Age', 'AST', 'Platelets (10^9/L)', 'ALT']
    """
    if len(text) > LONGEST:
        raise InputError(f"the formula has {len(text):,} characters, and the limit is {LONGEST:,}.")
    names: dict[str, str] = {}

    def as_python(piece: re.Match) -> str:
        column = piece["quoted"] or (piece["name"] not in _WORDS and piece["name"])
        if column:
            return f" {names.setdefault(column, f'column_{len(names)}')} "
        return piece[0].translate(_AS_TYPED) if piece["sign"] else piece[0]

    try:
        tree = ast.parse(_PIECE.sub(as_python, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        if isinstance(error, RecursionError | MemoryError) or "too many nested" in str(error):
            raise InputError(
                "the formula is nested too deeply to parse. Remove redundant parentheses and signs."
            ) from None
        raise InputError(
            f"'{text}' is not a formula. Put `backticks` round a name that has spaces or signs."
        ) from None
    for node in ast.walk(tree):
        _check(node, text)
    if not names:
        raise InputError(f"the formula '{text}' names no column.")
    return Formula(tree, {name: column for column, name in names.items()})


def check_formula_settings(score: str | None, risk: str | None, cutoff: float | None) -> None:
    """Raise ValueError if the formula is invalid, or if ``cutoff`` does not apply to it."""
    if formula := score or risk:
        parse_formula(formula)
    elif cutoff is not None:
        raise ValueError("'cutoff' is for a 'score' or a 'risk'.")
    if risk and cutoff is not None and not 0 <= cutoff <= 1:
        raise ValueError(f"the 'cutoff' of a 'risk' must be from 0 to 1, not {cutoff:g}.")


def _check(node: Any, text: str) -> None:
    if not isinstance(node, _ALLOWED):
        raise InputError(
            f"'{text}' is not arithmetic. A formula takes + - * / ^, comparisons, and, or, not, "
            f"if and else, and {listed(FUNCTIONS)}."
        )
    if isinstance(node, ast.Call):
        name, count = getattr(node.func, "id", None), len(node.args)
        if name not in FUNCTIONS:
            raise InputError(f"'{text}' calls something other than {listed(FUNCTIONS)}.")
        if not count or (count > 1) != (name in ("min", "max")):
            raise InputError(f"in '{text}', '{name}' can't take {counted(count, 'value')}.")
    for part in ast.iter_child_nodes(node):
        is_text = isinstance(part, ast.Constant) and not isinstance(part.value, int | float)
        if is_text and not compared_text(node):
            raise InputError(f"in '{text}', quoted text goes after a column and == or !=.")


def compared_text(node: ast.AST) -> tuple[str, str] | None:
    """The name and the text in a comparison such as Sex == "male"."""
    match node:
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq()], [ast.Constant(str(text))]):
            return name, text
    return None
