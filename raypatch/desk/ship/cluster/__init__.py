"""Reach a cluster through its dashboard."""
