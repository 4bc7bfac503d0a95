"""Systems: the stages of a step, and what they do in Python when an event comes."""
