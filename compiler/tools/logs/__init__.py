"""Judges another compiler's passes from its log, under LLVM's rules rather than ours.

Our IR has no poison, so poison.py spells it out in ordinary instructions, and promises.py lists
what else LLVM's IR may say that ours drops. proving.py and bisecting.py judge with the two.
"""
