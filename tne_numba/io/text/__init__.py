"""Delimited text: where its bytes come from, where its table starts, and its cells."""
