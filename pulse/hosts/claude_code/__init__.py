"""Claude Code."""

# How a prompt opens that Claude Code has written itself, to say that a background task has finished.
NOTIFICATION = "<task-notification>"
# `PostToolBatch` reports no durations. So if `governor.max_seconds` is set, a hook after each tool is
# installed too, with this variable set, and it only adds up the time.
TIMING_ONLY = "PULSE_TIMING_ONLY"
