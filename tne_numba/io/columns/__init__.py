"""What a table's columns mean: their roles, and the ids, times and numbers in them."""
