"""Views and macros, one to a file."""
