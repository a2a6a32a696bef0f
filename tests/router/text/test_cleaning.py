import pytest
from hypothesis import given
from hypothesis import strategies as st

from router.text.cleaning import MAX_CHARS, own_words, split_words


def clean(text):
    return own_words(text).casefold()


@pytest.mark.parametrize(
    ("typed", "own"),
    [
        ("It’s ＳＴＩＬＬ  broken", "it's still broken"),
        ("see\n```\nstill broken\n```\nplease", "see\nplease"),
        ("rename `urgent` here", "rename here"),
        ('he said "hurry up" today', "he said today"),
        ("don't print 'it's broken' now", "don't print now"),
        ("把「还是不行」删掉", "把 删掉"),
        ("> this is urgent\nreply to it", "reply to it"),
        ("look:\n2026-01-02 10:00:01 ERROR failed again\n  at run (a.js:1)\nok", "look:\nok"),
        ("got TypeError: still broken. Fix it", "got . fix it"),
        ("open src/urgent.py or https://a.example/stop?x=1, with --hurry", "open or , with"),
        ("<note>hurry</note> add it", "add it"),
        ('"still broken"', "still broken"),
        ("npm test still fails", "npm test still fails"),
    ],
)
def test_only_the_authors_own_words_remain(typed, own):
    assert clean(typed) == own


def test_a_long_message_is_read_from_both_ends():
    cleaned = clean("first " + "pad " * MAX_CHARS + "middle " + "pad " * MAX_CHARS + "last")
    assert set(split_words(cleaned)) >= {"first", "last"}
    assert "middle" not in cleaned
    assert len(cleaned) <= MAX_CHARS


def test_a_cut_through_a_code_block_keeps_the_words_after_it():
    assert clean("before\n```\n" + "code\n" * MAX_CHARS + "```\nafter") == "before\nafter"


def test_each_chinese_character_is_a_word_and_english_terms_stay_whole():
    assert split_words("修复login的bug, don't") == ["修", "复", "login", "的", "bug", "don't"]


@given(st.text())
def test_any_text_gives_words_without_spaces(text):
    assert all(word.split() == [word] for word in split_words(clean(text)))


def test_a_chats_formatting_is_no_paste():
    assert own_words("<p><b>It's still broken</b>&nbsp;<code>x = 1</code></p>") == "It's still broken"
