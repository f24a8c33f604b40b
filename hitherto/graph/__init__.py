"""The one writer and the one executor, over the storage port."""
