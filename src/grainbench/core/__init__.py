"""What every layer shares: settings, subjects, typed results, and what a stage and a track are."""
