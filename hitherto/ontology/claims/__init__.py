"""What the ledger holds: claims, the kinds of body that they have, and their content."""
