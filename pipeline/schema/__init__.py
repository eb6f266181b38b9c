"""Every stored column, declared once with its type and meaning."""
