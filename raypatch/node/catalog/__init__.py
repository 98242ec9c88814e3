"""Fixes: how they are stored, which of them support a Ray, and how they are selected."""
