"""The model: periods, validity, labels, claims and the fold. No I/O, no clock, no engine."""
