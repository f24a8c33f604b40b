"""Entity resolution: shortlist, score, and then accept, suggest or keep apart."""
