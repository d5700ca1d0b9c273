"""The command line. A command's module is imported only when it runs, so that help is instant."""

import argparse
import io
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from hemobench import __version__
from hemobench.config.numbers import parse_count, parse_risk
from hemobench.config.times import SECONDS_IN
from hemobench.errors import InputError
from hemobench.registry import FAMILIES, NEW_STUDY_FAMILIES

SIGNED_OPTIONS = ("--window", "--cutoff", "--horizon", "--threshold")
"""Their values may begin with a minus, which argparse would take for another option."""


class _StoreOnce(argparse.Action):
    """Refuse a second value, where argparse would silently keep the last."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            raise argparse.ArgumentError(self, "takes one value, but was given twice")
        setattr(namespace, self.dest, values)


def _make_argument_type(parse: Callable[[str], float]) -> Callable[[str], float]:
    """Wrap a parser so that argparse shows the message of its ValueError."""

    def parse_argument(text: str) -> float:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_argument


def _attach_signed_values(arguments: list[str]) -> list[str]:
    """Rewrite each of SIGNED_OPTIONS and its value as OPTION=VALUE."""
    attached: list[str] = []
    for argument in arguments:
        if attached and attached[-1] in SIGNED_OPTIONS and not argument.startswith("--"):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached


def _add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sheet", help="the workbook's sheet, if several fit")
    parser.add_argument("--decimal", choices=[".", ","], help="the decimal mark, if it is in doubt")
    parser.add_argument("--encoding", help="for text whose letters come out wrong")
    order = parser.add_mutually_exclusive_group()
    dates: dict[str, Any] = {"dest": "day_first", "action": "store_const"}
    order.add_argument("--day-first", **dates, const=True, help="01/02/2024 is 1 February")
    order.add_argument("--month-first", **dates, const=False, help="01/02/2024 is 2 January")


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--patient", metavar="COLUMN", help="the patient's id")
    add = parser.add_argument_group("for a row for each result or each draw").add_argument
    add("--long", metavar="TEST,VALUE", help="the columns of the tests' names and of their results")
    add("--when", metavar="COLUMN", help="the date and time of each draw")
    add("--take", choices=["first", "last", "min", "max", "mean"], help="which result to use")
    add("--index", metavar="COLUMN", help="the time that the window lies around, such as admission")
    add("--window", metavar="FROM,TO", help="as in -7d,48h or 48h (default: 24h). 'all' is leaky")
    add("--outcomes", type=Path, metavar="FILE", help="a second table, of outcomes and other facts")


def _add_patients(parser: argparse.ArgumentParser, required: bool) -> None:
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "VALUE"}
    parser.add_argument(
        "--outcome", required=required, metavar="COLUMN", help="the column to predict"
    )
    parser.add_argument("--positive", **several, help="its positive value")
    parser.add_argument("--negative", **several, help="needed if it has over two")
    parser.add_argument("--leave-out", **several, help="such as 'pending'")
    add = parser.add_argument_group("for other kinds of outcome").add_argument
    add("--time", metavar="COLUMN", help="the time or date of the outcome, or of the last contact")
    add("--horizon", action="append", metavar="T", help="predict the event by this time; or T1,T2")
    add("--time-unit", choices=list(SECONDS_IN), help="the unit of both")
    add(
        "--competing",
        action="append",
        metavar="VALUE",
        help="an event that prevents this one: an outcome value, COLUMN=VALUE or none",
    )
    add(
        "--competing-time",
        action="append",
        default=[],
        metavar="COLUMN=TIME",
        help="the column of its time, only where a message asks",
    )
    add("--grades", metavar="A,B,C", help="ordered values, lowest first. 'C or D' merges two")
    add("--classes", metavar="A,B,C", help="the same for values with no order")
    add(
        "--cutoff",
        action=_StoreOnce,
        metavar="X",
        help="a measurement's positive values, as '<12'. A bare number is >=",
    )
    _add_export(parser)
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        metavar="RULE",
        help="only some rows, as 'Age>=18' or 'Site=North'",
    )


def _add_scoring(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--confirm", action="append", default=[], metavar="COLUMN", help="accept its unusual range"
    )
    parser.add_argument(
        "--blank-ids", choices=["above", "separate"], help="only where a message asks"
    )
    parser.add_argument(
        "--trust", action="store_true", help="open a model that can run code, as you would a script"
    )
    _add_reading(parser)


def _add_validate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="the new patients, with their outcomes"
    )
    judged = parser.add_mutually_exclusive_group(required=True)
    judged.add_argument("--model", type=Path, help="a .skops file from a run")
    judged.add_argument("--risk", metavar="COLUMN", help="the risks that any other model gave them")
    parser.add_argument(
        "--dir", dest="folder", type=Path, required=True, metavar="DIR", help="where to write"
    )
    _add_patients(parser, required=True)
    parser.add_argument(
        "--threshold",
        type=_make_argument_type(parse_risk),
        action=_StoreOnce,
        metavar="RISK",
        help="at which one would act",
    )
    parser.add_argument(
        "--subgroups", action="append", default=[], metavar="A,B", help="as in Sex,Age:50:70"
    )
    parser.add_argument(
        "--model-time-unit", choices=list(SECONDS_IN), help="only where a message asks"
    )
    parser.add_argument("--every-row", action="store_true", help="keep all of a patient's rows")
    parser.add_argument(
        "--often-tested", choices=["keep", "leave_out"], help="only where a message asks"
    )
    _add_scoring(parser)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hemobench",
        description="Classify patients from blood tests, honestly evaluated. For research only.",
    )
    parser.add_argument("--version", action="version", version=f"hemobench {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    folder: dict[str, Any] = {
        "type": Path,
        "metavar": "DIR",
        "help": "the folder that holds config.yaml",
    }
    several: dict[str, Any] = {"action": "append", "default": []}

    init = commands.add_parser("init", help="write a config for your table")
    init.add_argument("file", type=Path, nargs="?", metavar="FILE", help="the table of patients")
    _add_patients(init, required=False)
    init.add_argument(
        "--dir", dest="folder", type=Path, default=Path(), metavar="DIR", help="where to write it"
    )
    init.add_argument("--name", help="the study's name (default: the file's)")
    init.add_argument("--exclude", **several, metavar="A,B", help="columns to leave out")
    further = ", ".join(name for name in FAMILIES if name not in NEW_STUDY_FAMILIES)
    init.add_argument("--methods", default="", metavar="A,B", help=f"add any of {further}")
    init.add_argument(
        "--repeats",
        type=_make_argument_type(parse_count),
        metavar="N",
        help="repeats of 5-fold splitting",
    )
    init.add_argument("--external", type=Path, metavar="FILE", help="a second table to validate on")
    init.add_argument("--external-outcomes", type=Path, metavar="FILE", help="and its outcomes")
    init.add_argument("--every-row", action="store_true", help="keep all of a patient's rows")
    init.add_argument("--confirm", **several, metavar="COLUMN", help="only where a message asks")
    init.add_argument("--audit", action="store_true", help="write a paper's audit to fill in")
    init.add_argument("--papers", action="store_true", help="write the papers' config instead")
    _add_reading(init)

    check = commands.add_parser("check", help="say what the table holds, and what looks wrong")
    check.add_argument("folder", **folder)

    run = commands.add_parser(
        "run",
        help="run the workflow and write the report",
        epilog="What follows -- goes to Snakemake.",
    )
    run.add_argument("folder", **folder)
    run.add_argument("--cores", default="all", metavar="N", help="how many to use (default: all)")

    predict = commands.add_parser("predict", help="score new patients with a saved model")
    predict.add_argument("model", type=Path, metavar="MODEL", help="a .skops file from a run")
    predict.add_argument("file", type=Path, metavar="FILE", help="the new patients")
    predict.add_argument("--out", type=Path, required=True, metavar="CSV", help="where to write")
    _add_export(predict)
    _add_scoring(predict)

    _add_validate(commands.add_parser("validate", help="judge a model on new patients"))
    return parser


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A header may not suit the terminal.
    words, passed_on = sys.argv[1:] if argv is None else argv, {}
    if words[:1] == ["run"] and "--" in words:
        cut = words.index("--")
        words, passed_on = words[:cut], {"extra": words[cut + 1 :]}
    parser = build_parser()
    known, unknown = parser.parse_known_args(_attach_signed_values(words))
    if unknown:
        hint = ". Snakemake's own options go after --" if known.command == "run" else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    options = vars(known)
    command = options.pop("command")
    try:
        status = resolve_name(f"hemobench.commands.{command}:{command}")(**options, **passed_on)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. The same command goes on from here.", file=sys.stderr)
        return 130
    return status or 0
