"""Who will interact next: a growing store of events, and the forecaster that reads it."""
