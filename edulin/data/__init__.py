"""The data as the rules see them: checked, as floats, and row by row."""
