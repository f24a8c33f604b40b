"""RDF: importing ontologies and data in any of its syntaxes, and exporting Turtle."""
