"""The operator tree of a `find`, and the planner that builds it."""
