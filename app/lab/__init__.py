"""The decay lab's state, its scenes, and what each tab shows. Free of Qt."""
