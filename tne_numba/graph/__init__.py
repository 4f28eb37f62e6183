"""Events, their time-sorted history, snapshots and communities."""
