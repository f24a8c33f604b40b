"""Entity resolution: block cheaply, score, then accept, suggest or keep apart."""
