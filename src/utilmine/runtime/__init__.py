"""How code runs: compiled kernels, their cache, and threads."""
