"""What every layer shares: settings, boundaries, typed results, and the `Stage` and `Track` classes."""
