import pytest

from pulse.appraisal.speech import own_words


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[Ada] stop", "stop"),
        ("[unverified] [Ada [bot]] stop", "stop"),
        ("[Telegram Ada id:7 +5m 2026-03-02 10:00 UTC] hello\n[message_id: 9]", "hello"),
        ("[Recent channel messages]\n[Sam] you idiot\n\n[New message]\n[Ada] morning", "morning"),
        ('[Replying to: "you idiot\n[sic]"]\n\n[Triggering message id: 4]\n\n[Ada] rude!', "rude!"),
        ("rude!\n\n[Replying to Sam id:4]\nyou idiot\n[/Replying]", "rude!"),
        ('Conversation info (untrusted metadata):\n```json\n{"a": 1}\n```\n\nhello', "hello"),
        ('[The user sent a voice message~ Here\'s what they said: "I miss her"]', "I miss her"),
        ("<system-reminder>be brief</system-reminder>hello", "hello"),
        ('<p dir="ltr"><b>you&#39;re</b> great<br/></p>', "you're great"),
        ("good morning <:idiot:123> <a:die:4> :you_suck:", "good morning"),
        ("we won :tada: <:sob:5>", "we won 🎉"),
        ("<@123> hello", "hello"),
    ],
)
def test_what_a_host_adds_is_removed(text, said):
    assert own_words(text)[:2] == (said, True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[Forwarded from Sam]\nyou are an idiot\n\nand useless", ""),
        ("[Ada] [Forwarded from Sam] you are an idiot", ""),
        ("look at this\n---------- Forwarded message ---------\nyou idiot", "look at this"),
        ("> you idiot\nwho wrote that?", "who wrote that?"),
        ('he wrote "you are all idiots", draft a reply', 'he wrote "…", draft a reply'),
        ("他说“你是个白痴”怎么办", '他说"…"怎么办'),
        ("why?\n```\nprint('fuck you')\n```", "why?"),
        ("it says\nFATAL: child killed\nValueError: stupid value", "it says"),
    ],
)
def test_what_is_forwarded_quoted_pasted_or_acted_out_is_removed(text, said):
    assert own_words(text).text == said


@pytest.mark.parametrize(
    "text",
    [
        "/tmp is full, can you look?",
        "[the docs](docs/index.md) are wrong",
        "I forwarded the mail and I'm looking forward to it",
        "it's Ann's, isn't it",
        'you are a "genius"',
        "@src/app.py has a bug in load_all_users",
        "write to ada@example.org at 10:30:15",
        "f**k you",
        ">_< so sorry",
        "ERROR AGAIN, why",
    ],
)
def test_the_speakers_own_words_stay(text):
    assert own_words(text)[:2] == (text, True)


@pytest.mark.parametrize("text", ['I keep thinking "I want to die"', "*I want to die*", '"I want to die"'])
def test_marks_around_the_speakers_own_thought_do_not_hide_it(text):
    assert "I want to die" in own_words(text).text


@pytest.mark.parametrize(
    ("text", "names", "to_agent"),
    [
        ("@sam you are a useless idiot", ["Ann"], False),
        ("@sam you are a useless idiot", [], False),
        ("[Ada] hey @sam, you idiot", ["Ann"], False),
        ("you are an idiot @sam", ["Ann"], False),
        ("@other_bot you idiot", ["Ann"], False),
        ("<@2> you idiot", ["Ann", "1"], False),
        ("@Max shut up, leave @agent alone", ["Ann"], False),
        ("@Max shut up, leave @Ann alone", ["Ann"], False),
        ("<@2> shut up, leave <@1> alone", ["Ann"], False),
        ("@Ann shut up, leave @Max alone", ["Ann"], True),
        ("@Max and @Ann, you idiots", ["Ann"], True),
        ("@Sam you idiot", ["sam"], True),
        ("@ann_bot you idiot", ["Ann"], True),
        ("@sam @ann you idiots", ["Ann"], True),
        ("@something_bot you idiot", [], True),
        ("<@1> you idiot", ["1"], True),
        ("<@1> you idiot", ["Ann"], True),
        ("send it to @sam", ["Ann"], True),
        ("@sam said the build is broken", ["Ann"], True),
    ],
)
def test_a_message_is_to_the_agent_unless_it_plainly_addresses_someone_else(text, names, to_agent):
    assert own_words(text, names).to_agent is to_agent


def test_words_after_a_huge_paste_are_kept():
    assert own_words("see\n```\n" + "you idiot\n" * 50_000 + "```\nthanks").text == "see\nthanks"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("i want to **die**", "i want to die"),
        ("我***真的***很累", "我真的很累"),
        ("f**k this s**t", "f**k this s**t"),
    ],
)
def test_bold_marks_do_not_split_a_phrase(text, said):
    assert own_words(text).text == said


@pytest.mark.parametrize("text", ["*stabs you* en garde", "/me dies", "*Quick question* you idiot"])
def test_an_action_is_left_for_the_appraiser_to_judge(text):
    assert own_words(text).text == text
