"""The version of raypatch."""

__version__ = "0.3.0"
