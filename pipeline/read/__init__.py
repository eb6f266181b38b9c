"""Turn a source into rows and descriptions, or into a reason why not."""
