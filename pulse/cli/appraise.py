"""`pulse appraise`."""

import json
import time
from typing import Any

from pulse.appraisal.batch import Batch
from pulse.appraisal.choice import choose_appraiser
from pulse.base import validate
from pulse.base.errors import print_error
from pulse.base.message import MAX_TEXT, Message
from pulse.cli.arguments import Parser
from pulse.cli.input_file import read_lines
from pulse.config.credentials import model_endpoint
from pulse.mood.dimensions import DIMENSIONS
from pulse.mood.record import rounded
from pulse.mood.state import Mood


def appraise(argv: list[str]) -> int:
    parser = Parser("appraise")
    parser.add_argument("file", nargs="?", default="-", help='JSON Lines of {"text": ...} (default: stdin)')
    parser.add_argument("--offline", action="store_true", help="do not ask the configured model")
    args, config = parser.read(argv)
    appraiser = choose_appraiser(config, None if args.offline else model_endpoint(config), persist=False)
    at_rest = Mood.at(config.personality.baseline)

    for message in read_lines(args.file, _message):
        appraisal = appraiser.appraise(Batch(at_rest, {message: 1.0}, [message], time.time()))
        if appraisal.fallback:
            print_error(f"appraised offline because {appraisal.fallback}")
        verdict = appraisal.judged[0].verdict
        deltas = rounded({name: verdict.deltas.get(name, 0.0) for name in DIMENSIONS})
        print(json.dumps({"nastiness": verdict.nastiness, "deltas": deltas, "themes": verdict.themes}))
    return 0


def _message(fields: dict[str, Any]) -> Message:
    """Blank text is judged too, so that every line in has its line out."""
    text = validate.under("text", validate.text, fields.get("text"))
    overheard = fields.get("overheard")
    return Message.from_json({"seq": 1, "role": "user", "text": text[:MAX_TEXT], "overheard": overheard})
