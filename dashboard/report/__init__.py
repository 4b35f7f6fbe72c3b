"""Reports: one HTML file that needs no server and no network."""

from dashboard.report.document import Section, Table, render

__all__ = ["Section", "Table", "render"]
