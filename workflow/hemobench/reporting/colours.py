"""One colour for each method and for each protocol, in every figure."""

from hemobench.config.protocol import AS_PUBLISHED, HONEST
from hemobench.reporting.study import FinishedStudy

BLUE, SKY, RED, ORANGE, GREEN = "#0072B2", "#56B4E9", "#D55E00", "#E69F00", "#009E73"
"""Okabe and Ito's, which readers who are colour-blind can tell apart."""
METHODS = [
    *(BLUE, "#117733", "#CC6677", "#999933", "#882255", "#44AA99", "#AA4499", "#332288"),
    *("#DDCC77", "#8C564B", "#000000", "#88CCEE", "#7F7F7F", "#F781BF", "#66A61E", "#7570B3"),
    *("#A6761D", "#004D40", "#B39DDB", "#FFAB91", "#5D4037", "#00ACC1", "#C0CA33", "#D81B60"),
]
"""The headline method is blue. Paul Tol's muted colours come next."""
PARTLY_LEAKY = ["#B03A2E", "#F1948A", "#7B241C", "#DC7633", "#F5B7B1", "#A04000"]


def method_colour(study: FinishedStudy, method: str) -> str:
    config = study.config
    order = dict.fromkeys([study.headline, *config.compare, *study.featured, *config.methods])
    return METHODS[list(order).index(method) % len(METHODS)]


def protocol_colour(study: FinishedStudy, protocol: str) -> str:
    """Leaky protocols are warm and honest ones blue. Shuffled controls are the lighter."""
    protocols = study.config.all_protocols
    how = protocols[protocol]
    if how.shuffle or not how.leaky or protocol in (AS_PUBLISHED, HONEST):
        return ((BLUE, SKY), (RED, ORANGE))[how.leaky][how.shuffle]
    others = [name for name, each in protocols.items() if each.leaky and name != AS_PUBLISHED]
    return PARTLY_LEAKY[others.index(protocol) % len(PARTLY_LEAKY)]
