"""Our calibrated ensemble."""
