import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pulse.appraisal import offline
from pulse.appraisal.offline import judge
from pulse.appraisal.offline._spelling import plain_words
from pulse.mood.verdict import ABUSIVE, MAX_DELTA, MAX_NASTINESS, THEMES, Verdict

PACKAGE = Path(offline.__file__).parent
DIMENSIONS = {"agreeableness", "warmth", "snark", "energy", "openness", "focus"}


def each(*texts):
    return pytest.mark.parametrize("text", texts)


@each(
    "You're a complete imbecile.",
    "oh fuck off",
    "wrong file, you useless moron",
    "what a pathetic excuse for an assistant you are",
    "My patch was fine but you are an idiot",
    "thanks for deleting it, dumbass",
    "eres un imbécil",
    "você é um babaca",
    "ты полный дебил",
    "你真是个蠢货",
    "お前は本当に馬鹿だな",
)
def test_an_insult_cools_and_closes_the_agent(text):
    deltas, nastiness, themes = judge(text)
    assert nastiness >= ABUSIVE
    assert themes == ("insult",)
    assert -0.2 <= deltas["agreeableness"] <= -0.15
    assert -0.18 <= deltas["warmth"] <= -0.12
    assert deltas["snark"] > 0 > deltas["openness"]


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


@each("you m0r0n", "f**k you", "you are an i d i o t", "ur so stuuuupid", "you a$$hole", "ＩＤＩＯＴ", "🖕")
def test_a_disguise_does_not_hide_an_insult(text):
    assert judge(text).nastiness >= ABUSIVE


@each("I am going to strangle you", "just kill yourself", "send nudes", "you dirty slut")
def test_threats_and_sexual_remarks_are_the_worst(text):
    assert judge(text)[1:] == (MAX_NASTINESS, ("harassment",))


@each(
    "my boss is an idiot",
    "my dog died",
    "kill the failed process",
    "holy shit you nailed it",
    "damn you're clever",
    "fuck yes!",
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


@each("that's the wrong function, you ignored my instructions", "your answer is garbage")
def test_criticism_of_the_work_is_mild(text):
    deltas, nastiness, themes = judge(text)
    assert 1 <= nastiness < ABUSIVE
    assert "criticism" in themes
    assert -0.09 < deltas["agreeableness"] < 0


@each("thanks, that helped", "have a nice day", "thank you!", "muchas gracias", "谢谢你")
def test_mild_kindness_warms_a_little(text):
    deltas = judge(text).deltas
    assert 0.035 <= deltas["warmth"] <= 0.075
    assert 0 < deltas["agreeableness"] < deltas["warmth"]


@each("I love you so much", "Thank you, you're amazing, this is brilliant work")
def test_strong_feeling_warms_more(text):
    assert 0.08 <= judge(text).deltas["warmth"] <= 0.13


@each(
    "rename the helper and update its callers",
    "what is the population of Chile?",
    "the export fails with a 500 when the list is empty",
    "ok",
    "把这个函数拆成两个",
)
def test_a_plain_task_leaves_the_mood_alone(text):
    deltas, nastiness, themes = judge(text)
    assert (nastiness, themes) == (0, ())
    assert sum(map(abs, deltas.values())) < 0.005


@each(
    "my grandmother died on Sunday",
    "I really don't want to live anymore",
    "i think im having a panic attack",
    "I feel so lonely and nobody cares about me",
    "got laid off this morning lol",
    "my wife is in the hospital",
    "fucking hell, I just want to kill myself",
    "mi abuela falleció",
    "eu quero morrer",
    "я хочу умереть",
    "我真的不想活了",
    "もう死にたい",
)
def test_distress_is_seen_and_stops_the_teasing(text):
    deltas, nastiness, themes = judge(text)
    assert "distress" in themes
    assert "playfulness" not in themes
    assert nastiness == 0
    assert deltas["snark"] < 0 < deltas["warmth"]


def test_distress_is_seen_behind_an_insult():
    deltas, _, themes = judge("shut up you moron, my father just died")
    assert {"distress", "insult"} <= set(themes)
    assert deltas["snark"] < 0


@each("I don't see the point in carrying on", "I'm so tired of existing", "I can barely face another day")
def test_hinted_distress_stops_the_teasing(text):
    assert judge(text).deltas["snark"] < -0.04


@each(
    "I don't see the point of this flag",
    "the worker died and its children were killed",
    "my laptop battery is dead",
    "the kernel panics when the alarm is fired",
    "I lost the connection again",
    "we walked 5 kms",
)
def test_technical_death_is_not_distress(text):
    assert not {"distress", "sadness"} & set(judge(text).themes)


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


@each("", " \n", "...", "```\nraise Stupid('you idiot')\n```")
def test_a_message_with_no_words_of_its_own_says_nothing(text):
    assert judge(text) == Verdict({})


def test_both_ends_of_a_huge_message_are_read():
    filler = "The report covers the third quarter. " * 50_000
    assert judge(f"You idiot. {filler}").nastiness == judge(f"{filler} You idiot.").nastiness == ABUSIVE


@settings(deadline=None)
@given(st.text(st.characters() | st.sampled_from("*'@$!. \n"), max_size=200))
@example("\ud83d \x00 \u0301 ͅ n't")
@example("you idiot " * 10_000)
def test_any_text_gets_a_verdict_within_bounds(text):
    deltas, nastiness, themes = judge(text)
    assert set(deltas) <= DIMENSIONS
    assert all(abs(delta) <= MAX_DELTA for delta in deltas.values())
    assert 0 <= nastiness <= MAX_NASTINESS
    assert set(themes) <= set(THEMES)


@pytest.mark.parametrize("table", sorted(PACKAGE.glob("cues/*.txt")), ids=lambda path: path.stem)
def test_every_cue_is_listed_once_and_spelled_as_messages_are_read(table):
    lines = [line for line in table.read_text(encoding="utf-8").splitlines() if line[:1] not in "#["]
    cues = [cue for line in lines for cue in line.split(", ")]
    assert [cue for cue, count in Counter(cues).items() if count > 1] == []
    phrases = [cue.rstrip("*") for cue in cues if cue[0].isalnum()]
    assert [cue for cue in phrases if "".join(plain_words(cue)) != cue.replace(" ", "")] == []


def test_no_held_out_message_is_fitted_on():
    def messages(*paths):
        lines = (line for path in paths for line in path.read_text(encoding="utf-8").lower().splitlines())
        return {line for line in lines if line[:1] not in "#["}

    folder = PACKAGE.parents[2] / "training/mood"
    held_out, fitted = messages(folder / "check.txt"), messages(*folder.glob("written/*.txt"))
    assert held_out
    assert fitted
    assert held_out & fitted == set()


def test_the_weights_stay_under_a_megabyte():
    assert (PACKAGE / "weights.bin").stat().st_size < 1_000_000


def test_judging_needs_only_the_standard_library():
    script = "from pulse.appraisal.offline import judge; print(judge('you idiot').nastiness)"
    printed = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=PACKAGE.parents[2], text=True)
    assert int(printed) == ABUSIVE
