"""Each module registers its kinds of question. The Ask dialog lists them in this order."""

import importlib

for _name in ("syntax", "blocks", "rows", "values", "runs", "steps"):
    importlib.import_module(f"{__name__}.{_name}")
