"""`report.html` and the folders `figures` and `tables`, as bytes by name."""

import base64
import html
from dataclasses import dataclass
from typing import Any

from lvqkit._base.notes import Option
from lvqkit.persistence.folders import REPORT
from lvqkit.persistence.output import csv_rows
from lvqkit.report.figure import Chart, render
from lvqkit.report.methods import versions
from lvqkit.report.numbers import brief_interval, interval, rounded
from lvqkit.report.paper_tables import PaperTable
from lvqkit.report.run import RunRecord
from lvqkit.report.templating import template_of


@dataclass(frozen=True)
class Page:
    """All that a report shows. Nothing has been drawn yet."""

    template: str
    target: str | None
    result: dict[str, Any]
    charts: dict[str, list[Chart]]  # by section
    tables: list[PaperTable]
    content: dict[str, Any]

    @property
    def all_charts(self) -> dict[str, Chart]:
        """The charts of all sections, by their names."""
        return {chart.name: chart for section in self.charts.values() for chart in section}

    def files(self, run: RunRecord) -> dict[str, bytes]:
        """Draw the charts, and give the report, its figures and its tables as files by their paths."""
        charts = {name: chart for name, chart in self.all_charts.items() if not chart.is_on_request}
        drawn = dict(zip(charts, render(list(charts.values()), run.n_jobs), strict=True))
        files = {
            f"figures/{name}.{suffix}": content for name, forms in drawn.items() for suffix, content in forms.items()
        }
        files |= {f"tables/{table.name}.csv": csv_rows([table.header, *table.rows]) for table in self.tables}
        images = {name: base64.b64encode(forms["svg"]).decode() for name, forms in drawn.items()}
        return {REPORT: self.html(run, images).encode(errors="backslashreplace"), **files}

    def html(self, run: RunRecord, images: dict[str, str]) -> str:
        """Fill in the template. `images` holds each chart's SVG in base64."""
        return template_of(self.template).render(
            result=self.result,
            charts=self.charts,
            images=images,
            tables={table.name: table for table in self.tables},
            run=run,
            worded=run.wording.public.sentence,
            option=lambda name, value=None: run.wording.option(Option(name, value)),
            target=self.target,
            versions=versions(),
            rounded=rounded,
            brief_interval=brief_interval,
            interval=interval,
            **self.content,
        )


def in_a_frame(page: bytes) -> str:
    """A page inside a sandboxed iframe, which keeps its styles out of a notebook."""
    style = "width: 100%; height: 45rem; border: 0"
    return f'<iframe title="lvqkit report" sandbox style="{style}" srcdoc="{html.escape(page.decode())}"></iframe>'
