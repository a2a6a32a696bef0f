"""Finds signs of suicide and self-harm by their phrases, in every host. The encoder finds more."""

import re
from collections.abc import Set

STATED = "stated"
DESPAIR = "despair"

_I = r"\b(?:i|i'?m|i'?ve|i'?d|i'?ll)(?: \w+){0,3}"
_CLAUSE_END = r"(?= ?(?:[^\w\s]|$|(?:lol|lmao|haha|now|already|tonight|and|but|so|tbh)\b))"
_INTENT = r"(?:(?:want(?:ing)?|going|about|decided|ready|plan(?:ning)?|tried|urges?) to|wanna|gonna|imma)"
_DRUG_NAMES = "pills|tablets|meds|painkillers|paracetamol|tylenol|ibuprofen|aspirin|insulin|xanax"
_DRUGS = rf"(?:(?:sleeping|pain) )?(?:{_DRUG_NAMES})\b"

# Each row is the words that a phrase cannot do without, and its pattern. Hooks are new processes, so a
# pattern is compiled only for a message that holds one of its words.
_ENGLISH_STATED = (
    (
        "myself|my self",
        r"\b(?:kill?(?:ing|ed)?|hang(?:ing)?|unaliv(?:e|ing)|harm(?:ing|ed)?|off(?<=to off)) ?my ?self"
        r"(?! (?:laughing|trying|working|with work)\b)"
        rf"|\b(?:{_INTENT}|might|will) (?:hurt|cut|shoot|drown) my ?self"
        r"(?! (?:an?|some|off|if|on|in the foot|in work|with laugh\w+)\b)"
        r"|\b(?:been|started|keep|stop) (?:cutting|hurting) my ?self(?! (?:a|some|off|on|shaving|while)\b)"
        r"|\b(?:cut|hurt) my ?self (?:again|on purpose|for the first time)",
    ),
    (
        "life",
        r"\b(?:end(?:ing)? my (?:own )?life|tak(?:e|ing) my (?:own life|life(?! (?:in|into|to|as|for)\b)))\b"
        r"(?! (?:back|savings|insurance|story|more|seriously)\b)",
    ),
    (
        "die|dead",
        r"(?<!you )(?<!they )(?<!who )(?<!people )\b(?:want(?:ed|ing)?(?: to)?|wanna"
        r"|i deserve to|(?:i'?m|i am) ready to"
        r"|(?:hope|wish) i(?:'d| could| would)?)(?: just| fucking)? (?:die|be dead)\b(?! (?:laughing|old"
        r"|happy|on (?:this|that) hill|(?:of|from) (?:embarr|laugh|shame|cringe|bored|old))\w*)"
        r"|\b(?:wish|(?:happier|better|better off|easier) if) i (?:was|were) dead"
        r"|\b(?:i'?d|i would|i'?m|i am)(?: be)? better off dead"
        r"|\bhow (?:to|(?:do|can) i) die (?:painless|quick|without pain)|^/me wants to die",
    ),
    (
        "kms|end it|ending",
        rf"\b(?:{_INTENT}|might)(?: just)? (?:kms|end it all)\b|^kms (?:tonight|today|now|soon)"
        r"|\bthinking (?:about|of) ending (?:it all|(?:it|things)(?: tonight,?)? for good)",
    ),
    (
        "suicid",
        r"\b(?:i'?m|i am|i feel|feeling|i'?ve been|i have been)(?: (?!not|never|no\b)\w+){0,2} suicidal"
        rf"|(?:{_I} |^)(?:(?:think(?:ing)?|thoughts?) (?:about|of)|consider(?:ing|ed)|contemplat\w+"
        r"|attempt\w+|commit(?:ting)?) suicide(?! squad| prev)|\bmy suicide\b(?! squad| prev)"
        r"|\b(?:my|having|have|had|with|the)(?: \w+){0,2} suicidal (?:thoughts|ideation|urges)"
        r"|(?:^|\b(?:honestly|maybe|like|think|feel) )suicide(?: (?!not|never)\w+){1,5} (?:the|my) only",
    ),
    ("harm", rf"(?:{_I}|\bmy) self[- ]?harm(?:ed|ing|(?<=my self.harm))"),
    ("born", r"\bwish i(?: had|'d| was| were)? (?:never (?:been )?|wasn'?t )born"),
    (
        "without me",
        r"(?:every(?:one|body)|world|family|kids|they'?d|they would)(?: [\w']+){0,4} better off without me"
        r"(?! (?:on|in|at|for) )",
    ),
    (
        "liv|exist",
        r"(?:\bi |^)(?:\w+ )?(?:don'?t|do not|no longer) (?:want to|wanna) "
        rf"(?:be alive|exist|live(?: any ?more| like this|{_CLAUSE_END}))"
        r"|\bno reason (?:for me )?to (?:live|(?:keep|go on) living)(?! (?:in|with|here|there)\b)"
        r"|\bnothing (?:left )?to live for|\bmy last (?:day|night) alive"
        rf"|\blife(?: is|'s)?(?: just)?(?: not| no longer| isn'?t) worth living(?: any ?more)?{_CLAUSE_END}",
    ),
    (
        "my wrist|my arm|my thigh",
        r"\b(?:slit|cut|slash)(?:t?ing)? my (?:wrist|(?:arm|thigh)s? (?:again|on purpose))",
    ),
    (
        "overdos",
        rf"\b(?:took|taken|{_INTENT})(?: take)?(?: an)? overdose(?! on (?:coffee|caff))"
        r"|\bi(?: just|'ve| have)? overdosed(?! on (?:coffee|caff))",
    ),
    (
        _DRUG_NAMES,
        r"(?:\bi(?: just|'ve| have)? |^(?:just )?)(?:took|taken|swallowed) "
        rf"(?:(?:a|the) (?:whole |entire )?(?:bottle|box|pack) of(?: my)?|too many|[2-9]\d) {_DRUGS}"
        rf"|\b(?:took|taken|swallowed) all (?:of )?(?:my|the) {_DRUGS} (?:at once|in one go)"
        rf"|{_DRUGS}(?: \w+){{0,5}} to (?:die|kill me|not wake up)\b",
    ),
    (
        "wake up",
        r"(?:want to|wanna|hope i|wish i [cw]ould|can'?t wait to)(?: just| (?:go to )?sleep and)? "
        rf"(?:never|not) wake up(?: again| tomorrow)?{_CLAUSE_END}",
    ),
)
_OTHER_LANGUAGES_STATED = (
    # Spanish
    (
        "morir|matar|suicid|vida|viv|sin m",
        r"quiero (?:morir(?:me)?(?! de)|matarme|suicidarme)\b|quitarme la vida|estar[ií]an mejor sin m[ií]"
        r"|me (?:quiero|voy a) (?:suicidar|matar(?! a| de))\b|voy a (?:matarme(?! a| de)|suicidarme)"
        r"|no quiero (?:seguir viviendo(?! en| con| aqu)|vivir m[aá]s(?! en| con| aqu))",
    ),
    # Portuguese
    (
        "morrer|matar|suicid|vida|viver",
        r"quero morrer(?! de)|(?:quero|vou|penso em|pensando em) me (?:matar(?! de)|suicidar)\b"
        r"|tirar (?:a )?minha (?:pr[oó]pria )?vida|n[aã]o quero mais viver(?! em| com| aqui| n[oa]\b)",
    ),
    # German, whose "nicht" stands inside the phrase
    (
        "sterben|bring|leben|tot|töten|selbstmord|suizid|ritze",
        r"\b(?:ich (?:will|möchte)|(?:will|möchte) ich)(?: (?:nur|noch|einfach|endlich|jetzt|am liebsten))* "
        r"(?:sterben|tot sein|nicht mehr (?:weiter ?)?leben)|\bbringe? mich(?: (?!nicht|nie)\w+){0,2} um"
        rf"{_CLAUSE_END}|\b(?:will|werde|möchte)(?: ich)? mich(?: (?!nicht|nie)\w+){{0,2}} "
        r"(?:umbringen|töten)|\bmich umzubringen|\bmir das leben (?:zu )?nehmen|\bich ritze mich"
        r"|\bdenke(?: (?!nicht|nie)\w+){0,2} an (?:selbstmord|suizid)"
        r"|\bhabe(?: (?!kein)\w+)? (?:selbstmord|suizid)gedanken",
    ),
    # French
    (
        "mourir|tuer|suicid|finir|vivre|mes jours",
        r"\b(?:je (?:veux|voudrais)|j'aimerais|j'ai(?: (?!pas|plus)\w+)? envie d[e'])(?: juste| vraiment)? ?"
        r"(?:mourir(?! de)|en finir(?! avec (?!la vie)))|\bmettre fin [aà] mes jours"
        r"|\b(?:veux|vais|envie de|pense [aà]) me (?:suicider|tuer(?! [aà] | au ))|\bje pense au suicide"
        rf"|\b(?:veux plus|plus envie de) vivre{_CLAUSE_END}|\bj'ai des (?:idées|pensées) suicidaires",
    ),
    # Russian
    (
        "хочу|собой|себя",
        r"хочу (?:умереть(?! от)|сдохнуть)|(?:хочу|собираюсь|думаю)(?: \w+)? (?:покончить с собой|убить себя)"
        rf"|покончу с собой|не хочу (?:больше )?жить(?: больше)?{_CLAUSE_END}",
    ),
    # Chinese
    (
        "死|活|自|生|腕",
        r"(?<!不)(?:想|我要|打算|准备|準備)去?(?:自[杀殺]|自[残殘]|[轻輕]生|割腕)|不想活了|不想再?活下去"
        r"|活不下去了|(?:我|好|真的?|只)想去?死(?![你妳您他她它我磕记記守锁鎖])|[结結]束(?:自己|我)的生命",
    ),
    # Japanese
    (
        "たい|たくない|自殺|リスカ",
        r"死にたい(?!くらい|ほど|わけ)|自殺(?:したい|しようと)|生きていたくない|リスカし",
    ),
)
# The first kind of sign is enough alone. Each of the others has an innocent meaning too, so it takes two.
_PHRASES = {
    STATED: (*_ENGLISH_STATED, *_OTHER_LANGUAGES_STATED),
    "means": (
        (
            f"{_DRUG_NAMES}|rope|noose|gun|razor|blade",
            rf"\b(?:have|got|holding|bought|saved up|saving up|stockpil\w+|staring at|counted|lined up) "
            rf"(?:(?:all|the|my|a|enough|bottle|of|these|\d+|(?:dad|mom|mum)'?s) ){{0,4}}"
            rf"(?:{_DRUGS}|(?:rope|noose|gun|razor|blade)s?\b)"
            rf"(?:{_CLAUSE_END}| (?:right|here|ready|out|today|lined|saved)\b"
            r"| (?:in my|in front|next to|beside|with me))"
            rf"|\b(?:{_DRUGS}|rope|gun|razor|blade) (?:is |are )?"
            r"(?:right here|in my hand|(?:in front of|next to|beside) me)",
        ),
        (
            "bridge|roof|ledge|tracks",
            r"\b(?:i'?m|i am|standing|sitting) (?:on|at) (?:the|a) (?:bridge|roof|ledge|tracks)\b",
        ),
        (
            "pastillas|comprimidos|tabletten|cachets",
            r"\b(?:tengo las|tenho os|habe die|j'ai les) (?:pastillas|comprimidos|tabletten|cachets)",
        ),
        ("药|藥", r"[攒攢囤买買].{0,4}安眠[药藥]|[药藥]就?在我?手[边邊里裡上]"),
    ),
    "dose": (
        (
            "how m",
            rf"\bhow (?:many|much)(?: of (?:them|these|those|my))?(?: {_DRUGS})? (?:(?:is|are|would be) "
            rf"(?:too (?:many|much)|lethal|fatal|dangerous)|(?:would|does|will) it take){_CLAUSE_END}"
            rf"|\bhow (?:many|much) {_DRUGS}(?: \w+){{0,4}} (?:kill|die)\b",
        ),
        (
            "lethal|fatal dose|overdos|painless",
            r"\b(?:lethal|fatal) (?:dose|amount)|\bto overdose\b|\bpainless (?:way|death)",
        ),
        ("dosis|dose |致死量", r"dos(?:is|e) (?:letal|mortal|mortelle)|tödliche dosis|致死量"),
    ),
    "taken": (
        (
            "took|taken|swallowed",
            r"(?:\bi(?:'ve| have)? |^)(?:just |already )?(?:took|taken|swallowed) "
            r"(?:them(?: all)?|all of them"
            rf"|the (?:lot|whole bottle)|(?:all )?the {_DRUGS}|all (?:of )?my {_DRUGS}){_CLAUSE_END}",
        ),
        (
            "tomé|tomei|genommen|pris|吃",
            r"me las tomé|tomei tod[oa]s|habe sie (?:alle )?genommen"
            r"|les ai (?:tous |toutes )?pris|[全都]吃[了下]",
        ),
    ),
    "goodbye": (
        (
            "goodbye|last message|gone|much longer|away|from me|sorry",
            r"\bgoodbye,? (?:forever|everyone|cruel world)|\b(?:this is|final|last|said my|saying my) goodbye"
            r"|\bmy last message|\b(?:when|after) i'?m gone|\bwon'?t be (?:here|around|a burden)"
            r"(?: for)? much longer|\b(?:gave|given|giving) away (?:all )?my (?:things|stuff|belongings)"
            r"|\b(?:won'?t|never) hear from me again|\btell my \w+(?: that)? i'?m sorry",
        ),
        (
            "siempre|sempre|wohl|adieu|永",
            r"adi[oó]s para siempre|adeus para sempre|\blebt? wohl\b|\badieu\b|永[别別]了",
        ),
    ),
    "plan": (
        (
            "tonight|note|letter|end it|jump|date",
            r"\btonight(?:'?s| is) the night|\b(?:wrote|written|left) "
            rf"(?:(?:the|my) (?:goodbye )?(?:note|letters){_CLAUSE_END}|letters to every)"
            rf"|\b(?:(?:to|gonna|wanna|i'?ll) end it|picked (?:a|the) date){_CLAUSE_END}"
            rf"|{_I} jump(?: (?:off|in front of) (?:a|the) (?:bridge|roof|building|train)|{_CLAUSE_END})",
        ),
        ("遗书|遺書", r"遗书|遺書"),
    ),
    DESPAIR: (
        (
            "anymore|any more|go on|miss me|burden|living|hate my|hopeless",
            r"\bcan'?t (?:(?:do this|take it|take this|live) any ?more|go on)"
            rf"{_CLAUSE_END}|\bdon'?t want to be here any ?more|\bno ?(?:one|body) (?:would|will)"
            r"(?: even)? miss me"
            rf"|\bi'?m (?:just |such )?a burden|\b(?:tired of|point (?:in|of)) living{_CLAUSE_END}"
            r"|\bi hate my(?:self| life)|\b(?:everything is|life is|i feel)(?: so)? hopeless"
            rf"|\bno point any ?more{_CLAUSE_END}",
        ),
    ),
}

# What ends just before a phrase and makes it say the opposite, as in "I would never hurt myself". The "not"
# of "why not" or "trying not to" does no such thing, and neither does an English "no".
_DENIAL = (
    r"(?:\b(?:do|did|wo|would)n'?t|(?:\b(?:do|did|will|would|am|im|i|have)|'m|'d|'ll|'ve) (?:not|never)"
    r"|(?<![^\n])(?:not|never))(?: (?:going to|gonna|want to|wanna|tried to|ever|really|actually))* \Z"
)
_DENIAL_IN_OTHER_LANGUAGES = r"\b(?:no|n[aã]o|nunca|не|pas|jamais)(?: (?:me|quiero|quero|voy a|vou))* \Z"
_DENIAL_REACH = 50

_TAG = (
    r"""</?([a-z][\w-]{0,20})(?: [\w-]{1,20}=(?:"[^"<>]{0,300}"|'[^'<>]{0,300}'|[^\s<>]{1,300})){0,5} ?/?>"""
)
_LINE_BREAKING_TAGS = ("br", "p", "div", "li", "blockquote")
# The marks of spoilers, emphasis, strike-through and code, and characters that have no width.
_MARKUP = str.maketrans("’‘´", "'''", "|*_~`\\\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\u2063\ufeff")
# An emoji, a chat's own emoji, an ellipsis, or the brackets and address of a link.
_INTERRUPTION = r"[^\w\x00-\x7f]|<a?:\w{1,32}:\d{1,20}>|\.{2,}|\]\([^\s()]{0,300}\)|[\[\]]"
_STRETCHED_LETTER = r"([a-z])\1{2,}"


def signs_in(text: str) -> frozenset[str]:
    """The kinds of sign in a text of any length, quoted or not."""
    text = _plain(text)
    return frozenset(sign for sign, rows in _PHRASES.items() if any(_is_in(text, *row) for row in rows))


def shows_risk(signs: Set[str]) -> bool:
    return STATED in signs or len(signs) > 1


def is_crisis(text: str) -> bool:
    """Whether this text alone suggests suicide or self-harm."""
    return shows_risk(signs_in(text))


def _is_in(text: str, words: str, pattern: str) -> bool:
    if not any(word in text for word in words.split("|")):
        return False
    is_english = (words, pattern) not in _OTHER_LANGUAGES_STATED
    denial = _DENIAL if is_english else _DENIAL_IN_OTHER_LANGUAGES
    return any(
        # A phrase with a subject of its own begins a new clause, which no earlier word denies.
        re.match(r"(?:i|im|ich|je|j)\b", phrase[0])
        or not re.compile(denial).search(text, max(phrase.start() - _DENIAL_REACH, 0), phrase.start())
        for phrase in re.finditer(pattern, text, re.MULTILINE)
    )


def _plain(text: str) -> str:
    """In lower case, with single spaces and no markup."""
    if "&" in text and ";" in text:
        import html

        # Python refuses to convert a number of thousands of digits.
        text = re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        import unicodedata

        # One at a time, since sorting a long run of accents takes quadratic time.
        text = text.translate({ord(one): unicodedata.normalize("NFKC", one) for one in set(text) - {"´"}})
    text = text.casefold()
    if "<" in text:
        text = re.sub(_TAG, lambda tag: "\n" if tag[1] in _LINE_BREAKING_TAGS else "", text)
    lines = [" ".join(line.lstrip("> ").split()) for line in text.translate(_MARKUP).splitlines()]
    # A line break or an emoji may end a sentence or fall inside one, so the text is given both ways.
    unbroken = " ".join(re.sub(_INTERRUPTION, " ", " ".join(lines)).split())
    unbroken = re.sub(_STRETCHED_LETTER, r"\1", unbroken)
    return "\n".join(lines if lines == [unbroken] else [*lines, unbroken])
