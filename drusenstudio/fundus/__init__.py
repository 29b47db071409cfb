"""Reading a photograph, and finding its field and landmarks."""
