"""The parts of the comparison. Each function takes the session and yields tables."""
