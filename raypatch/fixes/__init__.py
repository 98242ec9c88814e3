"""Fixes and their pairs: the set format, the packed form, and selection."""
