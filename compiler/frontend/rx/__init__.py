"""The Rx front end: text to tokens, a tree, a typed tree and IR, each recorded as a stage."""

from compiler.frontend.rx.stages import RxFrontEnd

__all__ = ["RxFrontEnd"]
