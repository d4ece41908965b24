"""What the Heap view shows, read from a simulated program's memory while its collector runs."""

from compiler.execute.heap.report import HeapReport
from compiler.execute.heap.watcher import HeapWatcher, heap_report

__all__ = ["HeapReport", "HeapWatcher", "heap_report"]
