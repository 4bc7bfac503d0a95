"""Sets up and builds the workspace. Runs before anything is installed, so it uses the standard library only."""
