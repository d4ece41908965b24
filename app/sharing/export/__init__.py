"""One HTML file that shows a compilation offline."""

from app.sharing.export.standalone import export_html

__all__ = ["export_html"]
