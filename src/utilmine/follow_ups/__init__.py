"""Follow-ups: what customers go on to try more often than chance explains."""
