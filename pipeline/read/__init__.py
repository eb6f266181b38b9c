"""Turn a file into rows and descriptions. Each vendor or tool has a package here."""
