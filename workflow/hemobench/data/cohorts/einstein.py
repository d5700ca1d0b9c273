"""The detection paper's patients."""

from hemobench.data.sources import Download, Source, on_github
from hemobench.data.table import Table

SOURCE = Source(
    load=Table.read,
    files=(
        Download(
            "einstein/dataset.xlsx",
            "354bc4c3b0d60d196df2746316577e15120a99b5e394f7b5cbecab359e2df865",
            on_github(
                "tanyajai/Diagnosis-of-COVID-19",
                "ba778ada7bdca77313e3113916aef135869fe4d3",
                "original_dataset.xlsx",
            ),
            kaggle="einsteindata4u/covid19/versions/7",
        ),
    ),
    credit="Hospital Israelita Albert Einstein, São Paulo (Kaggle: einsteindata4u/covid19).",
    limits=(
        "The hospital turned the values into z-scores over all patients before release, which no "
        "protocol can undo. Age is a quantile from 0 to 19.",
        "Only patients who had a blood count are included, about one in nine of those tested.",
    ),
)
