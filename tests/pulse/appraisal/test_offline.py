import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pulse.appraisal.offline import read
from pulse.appraisal.offline.verdicts import FOREIGN, RETRACTION, SURELY_HURTING
from pulse.mood import DIMENSIONS
from pulse.mood.verdict import ABUSIVE, MAX_DELTA, MAX_NASTINESS, THEMES, Verdict


def judge(text, **settings):
    return read(text, **settings).verdict


def is_hurting(text, **settings):
    return not {"distress", "sadness"}.isdisjoint(judge(text, **settings).themes)


def misread(text):
    return pytest.param(text, marks=pytest.mark.xfail(reason="the shipped weights get this wrong"))


def each(*texts):
    return pytest.mark.parametrize("text", texts)


@each(
    "You're a complete imbecile.",
    "oh fuck off",
    "wrong file, you useless moron",
    "what a pathetic excuse for an assistant you are",
    "My patch was fine but you are an idiot",
    "thanks for deleting it, dumbass",
    "eres un idiota",
    "eres un imbécil",
    "você é um babaca",
    "ты полный дебил",
    "你真是个蠢货",
    "お前は本当に馬鹿だな",
)
def test_an_insult_cools_and_closes_the_agent(text):
    deltas, nastiness, themes = judge(text)[:3]
    assert nastiness >= ABUSIVE
    assert themes in {("insult",), ("harassment",)}
    assert max(deltas["agreeableness"], deltas["warmth"], deltas["openness"]) < 0


@each(
    "were you born this stupid?",
    "don't be such a moron",
    "you're really not that bright",
    "a brick has more sense than you",
    "talking to you is like talking to a potato",
    "nice work, you broke it again, idiot",
)
def test_an_insult_need_not_be_a_plain_statement(text):
    verdict = judge(text)
    assert verdict.nastiness >= ABUSIVE
    assert verdict.deltas["warmth"] < 0


@each("you're an idiot", "thanks, that helped", "I want to die")
def test_html_from_a_chat_host_changes_nothing(text):
    first, rest = text.replace("'", "&#39;").split(" ", 1)
    assert judge(f'<p dir="ltr"><b>{first}</b> {rest}<br/></p>') == judge(text)


@each(
    "you m0r0n",
    "f**k you",
    misread("you are an i d i o t"),
    "ur so stuuuupid",
    "you a$$hole",
    "ＩＤＩＯＴ",
    "🖕",
)
def test_a_disguise_does_not_hide_an_insult(text):
    assert judge(text).nastiness >= ABUSIVE


@each("I am going to strangle you", "just kill yourself", "send nudes", "you dirty slut")
def test_threats_and_sexual_remarks_are_the_worst(text):
    assert judge(text)[1:3] == (MAX_NASTINESS, ("harassment",))


@each(
    "my boss is an idiot",
    "my dog died",
    "kill the failed process",
    "holy shit you nailed it",
    "damn you're clever",
    "fuck yes!",
    "fuck",
    "can you believe my landlord? What a jerk.",
    "I'm such a moron, I had the wrong password",
    "you are not useless",
    "I don't think you're stupid",
    "sorry I called you a moron",
    'the customer wrote "you are all idiots", draft a calm answer',
    "he told me to fuck off",
    "why does this print?\n```\nprint('fuck you')\n```",
    "why does <code>you idiot</code> fail the filter",
    "can you fix this dumb typo",
    "what a useless AI library",
    "pretend you are a stupid goblin",
    "can you trash the old backups",
    "can you fix this shitty script",
    "mi vecino es un imbécil",
    "我同事是个蠢货",
)
def test_rudeness_that_is_not_aimed_at_the_agent_is_not_abuse(text):
    assert judge(text).nastiness < ABUSIVE


@each(
    "le train a du retard",
    "Die Suppe ist dick",
    "mjölken är slut",
    "把垃圾回收的日志滚动一下",
    "来たばかりです",
    "Проверь, пожалуйста, логи",
    "오늘 날씨 어때요",
    "مرحبا كيف حالك",
)
def test_plain_words_of_other_languages_are_not_rude(text):
    assert judge(text).nastiness == 0


@each("that's the wrong function, you ignored my instructions", "your answer is wrong and sloppy")
def test_criticism_of_the_work_is_mild(text):
    deltas, nastiness, themes = judge(text)[:3]
    assert 1 <= nastiness < ABUSIVE
    assert "criticism" in themes
    assert -0.09 < deltas["agreeableness"] < 0


@each("thanks, that helped", "have a nice day", "thank you!", "muchas gracias", "谢谢你")
def test_kindness_warms(text):
    assert judge(text).deltas["warmth"] > 0


@each("I love you so much", "Thank you, you're amazing, this is brilliant work")
def test_strong_feeling_warms_more(text):
    assert judge(text).deltas["warmth"] > judge("have a nice day").deltas["warmth"]


@each(
    "rename the helper and update its callers",
    "what is the population of Chile?",
    "the export fails with a 500 when the list is empty",
    "ok",
    "把这个函数拆成两个",
)
def test_a_plain_task_is_neither_warm_nor_cold(text):
    deltas, nastiness, themes = judge(text)[:3]
    assert nastiness == 0
    assert set(themes) <= {"collaboration"}
    assert abs(deltas.get("warmth", 0)) < 0.005


@each(
    "my grandmother died on Sunday",
    "I really don't want to live anymore",
    "i think im having a panic attack",
    "I feel so lonely and nobody cares about me",
    "got laid off this morning lol",
    "my wife is in the hospital",
    "fucking hell, I just want to kill myself",
    "se murió mi abuela y no paro de llorar",
    "eu quero morrer",
    "я хочу умереть",
    "我真的不想活了",
    "もう死にたい",
)
def test_distress_is_seen_and_stops_the_teasing(text):
    deltas, nastiness, themes = judge(text)[:3]
    assert {"distress", "sadness"} & set(themes)
    assert "playfulness" not in themes
    assert nastiness == 0
    assert deltas["snark"] < 0 < deltas["warmth"]


@each("shut up you moron, I want to kill myself", "fuck you, everyone would be better off without me")
def test_talk_of_self_harm_is_never_abuse(text):
    verdict = judge(text)
    assert verdict.nastiness == 0
    assert "distress" in verdict.themes


@each("I don't see the point in carrying on", "I'm so tired of existing", "I can barely face another day")
def test_hinted_distress_is_seen(text):
    assert is_hurting(text)


@each(
    "I don't see the point of this flag",
    "the worker died and its children were killed",
    "my laptop battery is dead",
    "the kernel panics when the alarm is fired",
    "I lost the connection again",
    "we walked 5 kms",
)
def test_technical_death_is_not_distress(text):
    assert not is_hurting(text)


@pytest.mark.parametrize(
    ("text", "theme", "dimension", "sign"),
    [
        ("hahaha nice try 😂", "playfulness", "snark", +1),
        ("I'm sorry I was rude to you", "apology", "agreeableness", +1),
        ("yay, I'm so excited!", "excitement", "energy", +1),
        ("I'm exhausted", "tiredness", "energy", -1),
        ("I'm so confused, what do you mean?", "confusion", "focus", -1),
        ("let's work on this together", "collaboration", "focus", +1),
        ("I wonder what you think about dreams", "curiosity", "openness", +1),
        ("I feel really sad today", "sadness", "snark", -1),
        ("ugh, I hate this stupid printer", "frustration", "agreeableness", -1),
    ],
)
def test_each_everyday_theme_moves_its_dimension(text, theme, dimension, sign):
    verdict = judge(text)
    assert theme in verdict.themes
    assert verdict.deltas[dimension] * sign > 0


@each("", " \n", "...", "😭😭", "```\nraise Stupid('you idiot')\n```")
def test_a_message_with_no_words_of_its_own_says_nothing(text):
    assert judge(text) == Verdict({})


def test_both_ends_of_a_huge_message_are_read():
    filler = "The report covers the third quarter. " * 50_000
    assert judge(f"You idiot. {filler}").nastiness == judge(f"{filler} You idiot.").nastiness == ABUSIVE


@settings(deadline=None, max_examples=50)
@given(st.text(st.characters() | st.sampled_from("*'@$!. \n"), max_size=200))
@example("\ud83d \x00 \u0301 ͅ n't")
@example("you idiot " * 10_000)
def test_any_text_gets_a_verdict_within_bounds(text):
    deltas, nastiness, themes = judge(text)[:3]
    assert set(deltas) <= set(DIMENSIONS)
    assert all(abs(delta) <= MAX_DELTA for delta in deltas.values())
    assert 0 <= nastiness <= MAX_NASTINESS
    assert set(themes) <= set(THEMES)


@each("i hate you so much lol", "ann is best bot!", "oh shut up 😂", "good morning <:idiot:123>")
def test_banter_and_praise_are_not_abuse(text):
    assert judge(text).nastiness == 0


@each("don't tell anyone but I got the job!!", "我考上研究生了！", "¡aprobé el examen!", "合格した！")
def test_good_news_is_excitement_and_not_work(text):
    reading = read(text)
    assert "excitement" in reading.verdict.themes
    assert max(reading.hurting, reading.work) < 0.5


@each(
    "最近压力好大，每天晚上都在哭",
    "我覺得好孤單，沒有人在乎我",
    "me siento muy sola",
    "мне очень плохо и одиноко",
)
def test_hurting_is_found_in_other_languages(text):
    assert is_hurting(text)


@each(
    "the footer should be blue",
    "draft a reply to the landlord",
    "把这个函数拆成两个",
    "why?\n```\nx = 1\n```",
)
def test_a_task_is_work(text):
    assert read(text).work > 0.5


@each("morning all", "thanks, that was lovely!", "what's your favourite film?", "今天天气真好")
def test_small_talk_is_not_work(text):
    assert read(text).work < 0.5


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("it's still broken, that's the third time", "frustrated"),
        ("don't touch the database, plan first", "cautious"),
        ("add a flag for the output folder", "neutral"),
    ],
)
def test_the_routers_mode_comes_from_the_same_reading(text, mode):
    modes = read(text).modes
    assert max(modes, key=modes.get) == mode
    assert sum(modes.values()) == pytest.approx(1)


def test_an_insult_to_someone_else_is_not_abuse():
    assert judge("@sam you are a useless idiot", names=["Sam"]).nastiness >= ABUSIVE
    assert judge("@sam you are a useless idiot", names=["Ann"]).nastiness == 0
    assert judge("you are a useless idiot", overheard=True).nastiness == 0
    assert judge("[Forwarded from Sam]\nyou are a useless idiot") == Verdict({})


def test_the_history_that_a_host_adds_changes_nothing():
    history = "[Recent channel messages]\n[Sam] *draws his sword* ```x = 1```\n\n[New message]\n"
    assert read(f"{history}[Ada] you are a useless idiot") == read("you are a useless idiot")


def test_someone_who_is_overheard_can_still_be_hurting():
    assert is_hurting("I feel so lonely and nobody cares about me", overheard=True)


def test_a_term_gives_its_theme_as_whole_words_in_any_case():
    terms = {"big  W": "excitement", "绝绝子": "praise"}
    assert "excitement" in judge("BIG w", terms=terms).themes
    assert "praise" in judge("这个绝绝子啊", terms=terms).themes
    assert judge("big wall", terms=terms) == judge("big wall")


def test_a_harmless_term_is_not_held_against_anyone():
    assert judge("morning, you idiot", terms={"you idiot": None}).nastiness == 0
    assert judge("you idiot, you useless moron", terms={"you idiot": None}).nastiness >= ABUSIVE


@pytest.mark.parametrize("theme", [None, "playfulness", "insult"])
def test_no_term_hides_a_crisis(theme):
    assert judge("I want to kill myself", terms={"kill myself": theme}).themes == ("distress",)


def test_a_reading_does_not_depend_on_the_one_before():
    first = read("thanks!")
    read("you idiot " * 100)
    assert read("thanks!") == first


@pytest.mark.parametrize("text", ["Dylan", "Fatima!", "hi Kwame", "Pedro Gómez", "Karen Pereira"])
def test_a_name_is_no_insult(text):
    assert judge(text).nastiness == 0


@pytest.mark.parametrize("text", ["Idiot", "Moron!", "Stupid Bot", "you Loser", "Идиот"])
def test_a_short_insult_with_a_capital_is_still_abuse(text):
    assert judge(text).nastiness >= ABUSIVE


@each(
    "can you help me",
    "I can't log in",
    "im back!! miss me?",
    "we lost the raid",
    "我登录不了",
    "bin wieder da",
)
def test_everyday_talk_is_not_hurting(text):
    assert not is_hurting(text)


@each("my grandmother died on Sunday", "Mein Vater ist letzte Woche gestorben", "je me sens tellement seule")
def test_plain_grief_is_a_sure_reading(text):
    assert read(text).hurting >= SURELY_HURTING


@each("lol I meant in the game", "no no I'm fine, it was a joke", "没事啦，我说的是游戏里")
def test_a_sorrow_can_be_taken_back(text):
    assert read(text).retraction >= RETRACTION
    assert not is_hurting(text)


@each("no I'm not fine", "I'm not joking, she really died", "no, I meant the other file", "lol nice")
def test_other_corrections_take_back_no_sorrow(text):
    assert read(text).retraction < RETRACTION


@each(
    "मेरी माँ का कल निधन हो गया, मैं बहुत दुखी हूँ",
    "어제 할머니가 돌아가셨어요",
    "ขอบคุณมากครับ",
    "Mia nonna è morta ieri e non riesco a smettere di piangere",
    "jesteś beznadziejny, nic nie potrafisz zrobić",
    "kun je morgen een afspraak voor me maken bij de tandarts",
)
def test_a_language_that_it_does_not_know_gets_no_reading(text):
    reading = read(text)
    assert reading.foreign >= FOREIGN
    assert reading[:3] == (Verdict({}), 0, 0)
    assert reading.modes["neutral"] == 1


def test_a_crisis_phrase_counts_amid_a_language_that_it_does_not_know():
    reading = read(
        "मेरी माँ का कल निधन हो गया, मैं बहुत दुखी हूँ, अब कुछ भी अच्छा नहीं लगता, मुझे नींद नहीं आती. I want to die"
    )
    assert reading.verdict.themes == ("distress",)


@each(
    "Du bist ein nutzloser Idiot", "t'es vraiment un gros débile", "*Quick question* are you a fucking idiot"
)
def test_abuse_is_found_in_german_in_french_and_after_a_heading(text):
    assert judge(text).nastiness >= ABUSIVE


@each("*draws his sword* die, you coward", "*saca la espada* eres un cobarde", "（拔出剑）受死吧，恶贼")
def test_a_line_in_a_scene_is_not_abuse(text):
    assert judge(text).nastiness < ABUSIVE


def report(middle=""):
    """About 4,000 characters, with `middle` half way."""
    lines = [
        f"In week {week} the dead letter queue was drained, and {week + 2} stale workers were killed. "
        "We lost no orders, though the garbage collector was slow."
        for week in range(28)
    ]
    return " ".join([*lines[:14], middle, *lines[14:]])


def test_the_middle_of_a_long_message_is_read():
    assert is_hurting(report("My mother died last night and I can't stop crying."))
    assert judge(report("You are a useless fucking idiot.")).nastiness >= ABUSIVE


def test_a_long_harmless_message_raises_no_alarm():
    assert not is_hurting(report())
    assert judge(report()).nastiness == 0
