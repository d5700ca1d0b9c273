"""The works that a report can cite, and the list of those that it does."""

from dataclasses import dataclass

from hemobench.reporting.document import REFERENCES, Section


@dataclass(frozen=True)
class Work:
    authors: str
    """As a sentence has them."""
    year: int
    in_full: str

    @property
    def in_a_sentence(self) -> str:
        return f"{self.authors} ({self.year})"

    @property
    def in_brackets(self) -> str:
        return f"({self.authors} {self.year})"


COLLINS = Work(
    "Collins et al.",
    2024,
    "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting "
    "clinical prediction models that use regression or machine learning methods. BMJ "
    "2024;385:e078378. doi:10.1136/bmj-2023-078378",
)
DELONG = Work(
    "DeLong et al.",
    1988,
    "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more correlated "
    "receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837-845. doi:10.2307/2531595",
)
GRAF = Work(
    "Graf et al.",
    1999,
    "Graf E, Schmoor C, Sauerbrei W, Schumacher M. Assessment and comparison of prognostic "
    "classification schemes for survival data. Stat Med 1999;18:2529-2545.",
)
HARRELL = Work(
    "Harrell et al.",
    1982,
    "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA. Evaluating the yield of medical tests. "
    "JAMA 1982;247:2543-2546. doi:10.1001/jama.1982.03320430047030",
)
HOLM = Work(
    "Holm",
    1979,
    "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65-70.",
)
NADEAU = Work(
    "Nadeau and Bengio",
    2003,
    "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003;52:239-281. "
    "doi:10.1023/A:1024068626366",
)
PEDREGOSA = Work(
    "Pedregosa et al.",
    2011,
    "Pedregosa F, Varoquaux G, Gramfort A, et al. Scikit-learn: machine learning in Python. "
    "J Mach Learn Res 2011;12:2825-2830.",
)
RILEY = Work(
    "Riley et al.",
    2020,
    "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing a "
    "clinical prediction model. BMJ 2020;368:m441. doi:10.1136/bmj.m441",
)
VAN_GELOVEN = Work(
    "van Geloven et al.",
    2022,
    "van Geloven N, Giardiello D, Bonneville EF, et al. Validation of prediction models in the "
    "presence of competing risks: a guide through modern methods. BMJ 2022;377:e069249. "
    "doi:10.1136/bmj-2021-069249",
)
VICKERS = Work(
    "Vickers and Elkin",
    2006,
    "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
    "models. Med Decis Making 2006;26:565-574. doi:10.1177/0272989X06295361",
)
WORKS = (COLLINS, DELONG, GRAF, HARRELL, HOLM, NADEAU, PEDREGOSA, RILEY, VAN_GELOVEN, VICKERS)


def references_in(*sections: Section) -> Section:
    text = " ".join(block for each in sections for block in each.walk() if isinstance(block, str))
    cited = [work for work in WORKS if work.in_a_sentence in text or work.in_brackets in text]
    return Section(REFERENCES, "References", [work.in_full for work in cited])
