"""The event store: events indexed by node and pair, readable as of any time."""
