"""A module for each host. Its defaults are in `pulse.config.hosts`, and its installer in `pulse.install`.

NAME.py              `answer(pipeline, event)`: one event of the host's in, the host's kind of answer out.
transcripts/NAME.py  optional: finds and reads the host's saved conversations, for `pulse govern replay`.
"""
