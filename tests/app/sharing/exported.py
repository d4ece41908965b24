"""Reads an exported file without a browser."""

import gzip
import json
import re
from base64 import b64decode


def views_in(html):
    """For each function, for each stage, the HTML of each tab."""
    packed = re.findall(r'<script class="part"[^>]*>(.*?)</script>', html)
    parts = [json.loads(gzip.decompress(b64decode(text))) for text in packed]

    def tabs(number, cell, *_):
        return {tab: parts[number]["views"][at] for tab, at in parts[number]["cells"][cell].items()}

    table = json.loads(re.search(r'id="table"[^>]*>(.*?)</script>', html)[1])
    return [
        [tabs(*place) | tabs(*function["assembly"]) for place in function["stages"]]
        for function in table["functions"]
    ]
