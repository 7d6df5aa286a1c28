"""The sequence search, and the evaluator of given sequences."""
