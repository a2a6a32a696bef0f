"""What every other part builds on: errors, times, the checking of input, and the chat message."""
