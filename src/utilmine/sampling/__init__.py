"""Drawing patterns at random, and mining a sample of the baskets."""
