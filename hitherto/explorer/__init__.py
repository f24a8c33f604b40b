"""What the explorer's page asks of a store, answered as plain JSON. Times are in milliseconds."""
