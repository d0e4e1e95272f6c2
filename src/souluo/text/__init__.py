"""Which terms does this text hold, and where? Shared by indexing and search."""
