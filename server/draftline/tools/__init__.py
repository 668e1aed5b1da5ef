"""What the model can call. A tool is a typed function with a docstring."""
