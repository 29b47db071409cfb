"""The Data menu and its dialogs."""
