# The moves of MoveMany requests that have ended since the previous message. Each is reported once.

MoveResult[] results
