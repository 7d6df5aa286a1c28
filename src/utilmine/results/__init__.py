"""Results: the `Patterns` table, and its forms as files and on a terminal."""
