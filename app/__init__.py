"""Use cases that the window and the command line share. Free of Qt."""
