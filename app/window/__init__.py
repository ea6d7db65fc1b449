"""The services behind the window. They are free of Qt, and reach the GUI thread through one `Post` function."""
