"""Language models behind one protocol. Only this package knows a wire format."""
