"""What can be wrong with any store, whatever its format."""
