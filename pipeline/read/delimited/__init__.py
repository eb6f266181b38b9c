"""CSV and other tables with a header: one checked path from bytes to typed cells."""
