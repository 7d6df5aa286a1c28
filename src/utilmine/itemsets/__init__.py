"""The itemset search, and the evaluator of given itemsets."""
