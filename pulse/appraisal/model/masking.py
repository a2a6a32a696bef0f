"""Hide what looks like a key before chat is sent to a model."""

import re

MASK = "[secret]"

# Each pattern's group is the label before the secret, if there is one, and is kept.
_SECRETS = (
    # A PEM block, to its end or to where the message was cut.
    r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}-----|\Z)",
    # Vendors' prefixes.
    r"()(?<![A-Za-z0-9])(?:sk|pk|rk|gsk|hf|npm|pypi|glpat|gh[pousr]|github_pat|xox[a-z])[-_][\w-]{8,}",
    r"()\b(?:AKIA|ASIA|AIza)[\w-]{12,}",
    # Three dotted parts: a JWT or a Discord token.
    r"()(?<![\w-])[\w-]{16,}+\.[\w-]{5,}+\.[\w-]{10,}",
    # Any long run of letters with digits in it.
    r"()(?<![\w+/-])(?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z])[\w+/-]{24,}=*",
    # A value that is introduced as a secret, and a password in a URL.
    r"""(?i)((?:key|token|secret|pass(?:word|wd)?|pwd)["']? {0,4}(?:[:=]|is:) {0,4}["']?)[^\s"']{6,}""",
    r"""(?i)((?:key|token|secret) is ["']?(?=\S{0,99}\d)|password is ["']?|bearer |: basic )[^\s"']{6,}""",
    r"(://[^\s:/@]{1,100}:)[^\s@]{1,200}(?=@)",
)


def mask(text: str, own_key: str | None = None) -> str:
    # A dummy key such as "ollama" is an ordinary word.
    if own_key and len(own_key) >= 8:
        text = text.replace(own_key, MASK)
    for pattern in _SECRETS:
        text = re.sub(pattern, rf"\1{MASK}", text, flags=re.ASCII)
    return text
