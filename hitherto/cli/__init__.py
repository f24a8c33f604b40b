"""The command line and the REPL. A command opens a store, calls the library and prints."""
