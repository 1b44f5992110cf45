"""One module a use case, joining sources and the store to the domain."""
