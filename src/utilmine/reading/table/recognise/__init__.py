"""Which column plays which role. Headers propose, and the data decides."""
