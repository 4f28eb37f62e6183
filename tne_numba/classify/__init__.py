"""Predicting the missing labels of nodes from a fitted model."""
