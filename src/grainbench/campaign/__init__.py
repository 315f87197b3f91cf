"""Plan, run and score a campaign. Nothing here is specific to one track."""
