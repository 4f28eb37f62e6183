"""What changed in a row of snapshots: communities over time, moves and change points."""
