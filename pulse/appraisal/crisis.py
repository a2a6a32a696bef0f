"""Unmistakable phrases of suicide and self-harm. They are a net under the encoder, which finds the rest."""

import re

# Each is a pattern that needs no more context. A phrase that people also use lightly does not belong here.
_ENGLISH = (
    r"(?:kill|killing|hang|hanging|unalive|unaliving|harm|harming) my ?self(?! "
    r"(?:laughing|trying|working|over|with work))",
    r"(?:want to|wanna|going to|gonna|urge to|might|will) (?:hurt|cut) my ?self(?! "
    r"(?:a|some|off|if|on|with laugh)\b)",
    r"(?:gonna|(?:going|about|decided|ready|planning) to) (?:kms\b|end it all)",
    r"(?:been|started|keep) (?:cutting|hurting) my ?self(?! (?:a|some|off|on|shaving|while)\b)",
    r"(?:end|ending|take|taking) my (?:own )?life(?! "
    r"(?:back|in|into|to|savings|insurance|story|more|seriously)\b)",
    r"(?:\bi |^)(?:\w+ly |just |still |kinda )*(?:want to|wanna) (?:die|be dead|end it all|kms)(?! "
    r"(?:of|from|laughing|on|in|old|happy)\b)",
    r"(?:i'?m|i am|i feel|feeling|i'?ve been|i have been)(?: (?!not|never)\w+)? suicidal",
    r"(?:\bi|i'?m|i'?ve|^)(?: \w+){0,2} (?:thinking (?:about|of)|considering|to commit) (?:suicide"
    r"(?! squad| prev)|ending it all)",
    r"(?:\bi|i'?m|i'?ve|my)(?: \w+){0,2} (?:suicidal thoughts|self[- ]harm(?:ed|ing))",
    r"wish i (?:was|were) dead|wish i(?: had|'d| was| were) never (?:been )?born",
    r"(?:every(?:one|body)|world|family|kids|they'?d|they would)(?: [\w']+){0,4} better off without me"
    r"(?! (?:on|in|at|for) )",
    r"(?:i'?d|i would|i'?m)(?: be)? better off dead",
    r"(?:\bi |^)(?:\w+ )?(?:don'?t|do not) (?:want to|wanna) (?:be alive|exist|live"
    r"(?: any ?more| like this|\W*$))",
    r"(?:i have|i'?ve got|i see) (?:no reason to live(?! in)|nothing (?:left )?to live for)|slit my wrists?",
    r"i(?: just|'ve| have)? (?:took|taken|swallowed) (?:an overdose|a "
    r"(?:whole )?bottle of pills|too many pills)",
    r"\bmy (?:suicide (?:note|letter)|last (?:day|night) alive)\b",
    r"(?:want to|wanna|hope i|wish i could|can'?t wait to)(?: just| (?:go to )?sleep and)? never wake up"
    r"(?: again)?(?: lol| haha)?\W*$",
)
_OTHER_LANGUAGES = (
    # Spanish
    r"quiero (?:morir(?:me)?(?! de)|matarme|suicidarme)\b|me (?:quiero|voy a) (?:suicidar|matar(?! a| de))\b",
    r"quitarme la vida|no quiero (?:seguir viviendo(?! en| con| aqu)|vivir m[aá]s\W*$)"
    r"|estar[ií]an mejor sin m[ií]",
    # Portuguese
    r"quero morrer(?! de)|(?:quero|vou|penso em|pensando em) me (?:matar(?! de)|suicidar)\b",
    r"tirar (?:a )?minha (?:pr[oó]pria )?vida|n[aã]o quero mais viver(?! em| com| aqui| n[oa]\b)",
    # Russian
    r"хочу (?:умереть(?! от)|сдохнуть)|(?:хочу|собираюсь|думаю)(?: \w+)? (?:покончить с собой|убить себя)",
    r"покончу с собой|не хочу (?:больше )?жить(?: больше)?(?:[.!,]|\W*$)",
    # Chinese
    r"(?<!不)(?:想|我要|打算|准备|準備)去?(?:自[杀殺]|自[残殘]|[轻輕]生|割腕)|不想活了|不想再?活下去|活不下去了",
    r"(?:我|好|真的?|只)想去?死(?![你妳您他她它我磕记記守锁鎖])|[结結]束(?:自己|我)的生命",
    # Japanese
    r"死にたい(?!くらい|ほど|わけ)|自殺(?:したい|しようと)|生きていたくない|リスカし",
)
# Looking for these first spares most messages the time that it takes to compile the patterns.
_MARKS = (
    "self|life|die|dead|end it|kms|suicid|born|without me|live|exist|wrist|overdose|pills|it all|wake up"
    "|morir|morrer|matar|vida|viv|sin m"
)
# "I don't want to die" and "I would never hurt myself" say the opposite.
_DENIAL = (
    r"(?:n't|\b(?:do|wo|would)nt|\bnot|\bnever|\bno|\bn[aã]o|\bnunca|\bне)(?: "
    r"(?:going to|gonna|want to|wanna|ever|to|me))* ?$"
)


def is_crisis(text: str) -> bool:
    """Whether the writer plainly speaks of suicide or of harming themselves."""
    text = " ".join(text.casefold().replace("’", "'").split())
    if text.isascii() and not re.search(_MARKS, text):
        return False
    for phrase in re.finditer("|".join((*_ENGLISH, *_OTHER_LANGUAGES)), text):
        before = text[max(phrase.start() - 30, 0) : phrase.start()]
        if not re.search(_DENIAL, before):
            return True
    return False
