"""The results of a run, and their JSON, CSV and HTML."""
