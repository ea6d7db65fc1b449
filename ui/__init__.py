"""The window: widgets send intents and draw state."""
