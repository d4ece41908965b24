"""One HTML file that shows a compilation offline."""

from app.export.standalone import export_html

__all__ = ["export_html"]
