"""What every other part builds on: errors, times, names, the checking of input, and the chat message."""
