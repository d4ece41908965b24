"""Graphs of any stage, made from the trace's rows alone.

A listing becomes a `FlowGraph`, then with some `Marks` a `Diagram` of boxes and arrows. A worker
finds the geometry, without seeing any text, and svg.py draws it.
"""
