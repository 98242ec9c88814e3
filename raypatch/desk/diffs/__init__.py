"""Compare files, search for where a hunk fits, and merge."""
