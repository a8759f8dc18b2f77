"""A tree as one self-contained HTML page."""

from sqltree.report.page.document import page

__all__ = ["page"]
