"""Work on a store as a whole: erasure, checking and backup."""
