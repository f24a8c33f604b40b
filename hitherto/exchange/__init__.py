"""Ways out of a store, and the ways in for its claims and for RDF."""
