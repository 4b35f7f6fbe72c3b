"""Reports: one HTML file that needs no server and no network."""

from dashboard.figures.section import Section, Table
from dashboard.report.document import render

__all__ = ["Section", "Table", "render"]
