"""What any physics engine needs: which bodies take part in a step, their islands, and the worker processes."""
