"""The user's text and the draft laid over it."""
