"""What a table means: which column is what, and what its ids, times and weights stand for."""
