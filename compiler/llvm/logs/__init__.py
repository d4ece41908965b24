"""Opens a log that another compiler wrote with `-print-after-all`, `-print-changed` or the like.

sections.py splits it at its headings, changes.py finds what each pass changed and sorts that into
stages, lines.py and matching.py give the rows lasting ids, and replay.py records them.
"""
