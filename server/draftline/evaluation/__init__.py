"""`draftline eval`: task files run through the real agent, and judged."""
