"""The command line. It parses, calls a session and prints."""
