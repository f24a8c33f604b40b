"""Where claims come from, other than scripts: tables and text."""
