"""A report as one HTML page, which has no script and shows all that it has with no other file."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from hemobench.reporting.display import parts_of
from hemobench.reporting.document import NOT_A_DEVICE, Document


def render(document: Document, pictures: Path) -> str:
    environment = Environment(
        loader=PackageLoader("hemobench.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "png": lambda name: b64encode((pictures / f"{name}.png").read_bytes()).decode(),
        "type": lambda block: type(block).__name__,
        "parts": parts_of,
    }
    template = environment.get_template("report.html")
    return template.render(document=document, not_a_device=NOT_A_DEVICE).lstrip()
