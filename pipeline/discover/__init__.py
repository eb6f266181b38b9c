"""Find the sources under a path, and the collection that each belongs to."""
