"""The version of raypatch."""

__version__ = "0.4.0"
