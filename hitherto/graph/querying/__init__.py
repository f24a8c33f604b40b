"""The executor: from a query tree to rows."""
