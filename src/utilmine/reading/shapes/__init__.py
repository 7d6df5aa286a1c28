"""Step 2, reshape: a table of any shape into a line for each purchase."""
