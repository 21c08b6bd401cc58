"""A model's scores, laid out for reading."""

from rich.console import Group, RenderableType

from engine.answers import Report
from engine.figures import figure_name, show_figure
from tui.styled import table, text


def show_report(title: str, report: Report) -> RenderableType:
    figures = table("", "")
    for name, value in report.summary.items():
        figures.add_row(text(figure_name(name), "dim"), text(show_figure(name, value)))
    shown: list[RenderableType] = [text(title, "bold"), figures]
    if report.parts:
        names = [name for name, value in next(iter(report.parts.values())).items() if not isinstance(value, str)]
        parts = table("part", *map(figure_name, names), right=tuple(map(figure_name, names)))
        for part, found in report.parts.items():
            parts.add_row(text(part), *(show_figure(name, found[name]) for name in names))
        shown += ["", parts]
    return Group(*shown)
