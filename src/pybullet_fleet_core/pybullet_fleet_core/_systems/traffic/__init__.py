"""Traffic on lane graphs. docs/traffic.md gives the rules. A robot costs time only at a node, or when woken."""
