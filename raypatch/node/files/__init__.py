"""Bounded reads, atomic writes, and the lock."""
