"""A larger detection cohort, in raw units."""

from pathlib import Path

from hemobench.data.sources import Download, Source, on_github
from hemobench.data.table import Table

MAIN_COHORT = 1624


def load(path: Path) -> Table:
    """The file's first rows are the main cohort. The rest are other series."""
    table = Table.read(path)
    return Table(table.cells.set_axis(table.lines).head(MAIN_COHORT), table.name)


SOURCE = Source(
    load=load,
    files=(
        Download(
            "san-raffaele/all_training.xlsx",
            "5bc1bf4f688a07162a2bd862e46739f2023e028b77853f4cafe8219e412a27fb",
            on_github(
                "TheLion-ai/morpheus-ai",
                "030737ca12522d723946a67c8a8e7cd6c9f9069d",
                "all_training.xlsx",
            ),
        ),
    ),
    credit="IRCCS Ospedale San Raffaele, Milan (Cabitza et al. 2021, Zenodo record 4081318).",
    limits=("The file's last 112 rows come from other series and are not used.",),
)
