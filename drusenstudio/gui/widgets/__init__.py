"""Small widgets and dialogs that several tabs use."""
