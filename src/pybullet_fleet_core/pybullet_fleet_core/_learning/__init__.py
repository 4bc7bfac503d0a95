"""The pure step over many worlds, and the navigation task on it."""
