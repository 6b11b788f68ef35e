"""A lending service for a small library."""

__version__ = "2.3.0"
