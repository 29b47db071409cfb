"""The Glaucoma tab."""
