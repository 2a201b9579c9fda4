"""Chat backends, and the one layer that retries, limits, meters and records their calls."""
