"""The loop, its context, and the conversation."""
