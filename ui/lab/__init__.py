"""The decay lab's window."""
