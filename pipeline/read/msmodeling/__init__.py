"""msmodeling: benchmark tables of ops and of collectives."""
