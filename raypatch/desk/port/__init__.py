"""Move a fix to another Ray, and decide whether that Ray needs it."""
