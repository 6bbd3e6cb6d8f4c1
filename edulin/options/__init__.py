"""What the caller asks for: the options, and the rates, orders and budgets that they name."""
