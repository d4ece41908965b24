"""From the typed tree to IR in which every variable is an alloca."""
