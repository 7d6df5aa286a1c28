"""What every search shares: the query, the walk, threads, sinks and ranking."""
