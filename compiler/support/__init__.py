"""What every layer uses: diagnostics, options, limits, source text, isolation and caches."""
