"""Bytes in, bytes out: parse, fit, combine and render diffs, and the two engines."""
