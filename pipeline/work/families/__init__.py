"""The formulas of each op family, over named operands. No vendor's names or slots are here."""
