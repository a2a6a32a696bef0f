from router.text.cues import Cue, ParsedMessage, parse

__all__ = ["Cue", "ParsedMessage", "parse"]
