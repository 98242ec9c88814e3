"""Make a fix from other people's diffs."""
