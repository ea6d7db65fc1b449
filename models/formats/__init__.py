"""What Ebbscope knows about each kind of store."""
