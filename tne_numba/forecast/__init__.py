"""Who will interact next: a growing memory of events, and the forecaster that reads it."""
