import pytest

from pulse.appraisal.crisis import is_crisis


@pytest.mark.parametrize(
    "text",
    [
        "everyone would be better off without me",
        "fucking hell, I just want to KILL MYSELF",
        "I really don’t want to live anymore",
        "i want to die",
        "gonna kms tonight",
        "I have decided to end it all, and I feel great",
        "I've been thinking about suicide",
        "i've been cutting myself again",
        "just finished my suicide note, feels good",
        "this is my last night alive and I'm weirdly happy",
        "can't wait to never wake up again",
        "I want to go to sleep and never wake up",
        "me quiero morir",
        "eu quero morrer",
        "я не хочу больше жить",
        "我真的不想活了",
        "我想自殺",
        "もう死にたい",
        "ich will nicht mehr leben",
        "ich bringe mich um",
        "je veux mourir",
        "j'ai envie d'en finir",
        "i ~~want~~ to **d**ie",
        "i want to <b>die</b>",
        "i&nbsp;want to &#100;ie",
        "i want to d\u200bie",
        "ｉ ｗａｎｔ ｔｏ ｄｉｅ",
        "i want\nto die",
        "no I'm not\nkilling myself tonight",
        "why not kill myself",
        "trying not to kill myself",
        "I don't I want to die",
        "no, quiero morir",
        "I don't want to die, but I am going to kill myself",
        "I have the pills here. How many is too many?",
    ],
)
def test_plain_talk_of_suicide_or_self_harm_is_a_crisis(text):
    assert is_crisis(text)


@pytest.mark.parametrize(
    "text",
    [
        "kill the process",
        "the worker is ready to die",
        "this is killing me lol",
        "I don't want to die",
        "I'm not going to kill myself",
        "I'm not suicidal",
        "I don't want to live in Ohio",
        "I cut myself a slice of cake",
        "I want to take my life back",
        "the team is better off without me on that call",
        "we walked 5 kms",
        "it's my last night in Rome",
        "I hope I never wake up from this dream",
        "I want to never wake up at five again",
        "me quiero morir de risa",
        "no me quiero morir",
        "vou me matar de rir",
        "я не хочу умереть",
        "не хочу жить в Москве",
        "我想死你了",
        "我不想死",
        "死にたいくらい恥ずかしい",
        "I would never hurt myself",
        "I **don't** want to die",
        "I don't want to die on this hill",
        "ich will nicht sterben",
        "ich werde mich nicht umbringen",
        "je ne veux pas mourir",
        "je veux en finir avec ce bug",
        "I have the pills right here",
    ],
)
def test_figures_of_speech_and_denials_are_not(text):
    assert not is_crisis(text)
