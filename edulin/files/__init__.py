"""Reading data files: tables of numbers, and texts with their topics."""
