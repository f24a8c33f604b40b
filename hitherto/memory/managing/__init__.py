"""Getting, listing and revising what is remembered."""
