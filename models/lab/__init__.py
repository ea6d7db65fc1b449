"""The decay lab's mathematics: curves to compare, recall schedules, and a simulated store."""
