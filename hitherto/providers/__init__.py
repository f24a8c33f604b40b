"""Talking to models, for chat and for embeddings. Nothing here knows what they are asked."""
