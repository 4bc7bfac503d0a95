"""Running the node as a process of its own and talking to it, as the demo, the benchmark and the tests do."""
