"""What OWL and RDFS describe, as types, predicates, rules and entities."""
