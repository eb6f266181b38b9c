"""The steps that change a lake."""
