"""Join work with device profiles."""
