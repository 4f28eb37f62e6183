"""Bi-DNE: community, closure and growth terms over snapshots."""
