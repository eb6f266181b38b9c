"""What an op keeps in device memory, and the budget that it must fit."""
