"""LLVM's own optimiser as stages: the pipeline that `--lane llvm` chooses."""
