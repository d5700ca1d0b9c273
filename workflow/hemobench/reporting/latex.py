"""A table as LaTeX, which needs only the packages ``longtable`` and ``booktabs``."""

from hemobench.reporting.display import ReportTable, parts_of

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "×": r"$\times$",
    }
)


def as_latex(table: ReportTable) -> str:
    """It is as wide as the text, and its cells wrap."""
    layout = table.layout
    columns = "".join(
        rf"p{{\dimexpr{share:.4f}\linewidth-2.01\tabcolsep}}" for share in layout.shares_of_width()
    )
    head = [r"\toprule", _row(layout.header), r"\midrule"]
    lines = [
        r"\begingroup" + (r"\scriptsize" if layout.is_wide else r"\footnotesize"),
        r"\setlength{\tabcolsep}{2pt}\setlength{\LTcapwidth}{\linewidth}",
        rf"\begin{{longtable}}{{{columns}}}",
        rf"\caption{{{table.caption.translate(_ESCAPES)}}} \\",
        *(*head, r"\endfirsthead", *head, r"\endhead", r"\bottomrule", r"\endfoot"),
    ]
    for heading, rows in layout.groups:
        if heading:
            across = rf"{{{len(layout.header)}}}{{p{{0.97\linewidth}}}}"
            lines.append(rf"\multicolumn{across}{{\textbf{{{heading.translate(_ESCAPES)}}}}} \\*")
        lines += map(_row, rows)
    return "\n".join([*lines, r"\end{longtable}", r"\endgroup", ""])


def _row(cells: list[str]) -> str:
    return " & ".join(map(_cell, cells)) + r" \tabularnewline"


def _cell(text: str) -> str:
    """An interval goes under its estimate. The empty space lets a first word be hyphenated."""
    parts = parts_of(text) if " to " in text else ()
    lines = (part.translate(_ESCAPES) for part in parts or [text])
    return r"\raggedright\hspace{0pt}" + r"\newline ".join(lines)
