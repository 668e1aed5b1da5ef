"""Draftline: a coding agent that edits a private draft."""

__version__ = "0.1.0"
