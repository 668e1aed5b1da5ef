"""The one kind of error that is shown as it is, to the user or to the model."""


class DraftlineError(Exception):
    """A failure whose message names the cause and the remedy."""
