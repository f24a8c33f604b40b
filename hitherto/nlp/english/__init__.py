"""What is known of English: its clauses, verbs, idioms and cues."""
