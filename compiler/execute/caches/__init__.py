"""The cost model `caches`: two levels of data cache and a branch predictor."""
