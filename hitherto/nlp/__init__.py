"""Natural language, with no store and no model: words, sentences, dates and English."""
