"""Behaviour that must hold whatever the weights. How well the router generalises is measured, not tested."""

from pathlib import Path

import pytest

import router


def mode(message):
    return router.host({"message": message})["mode"]


# English, Simplified, Traditional, Spanish, Portuguese, Japanese, Russian, German, French.
SAID = {
    "frustrated": """
        The export is still failing
        导出还是报错
        匯出還是失敗
        Sigue sin funcionar
        Ainda não funciona
        まだ直っていない
        Всё ещё не работает
        Es geht immer noch nicht
        Ça ne marche toujours pas
    """,
    "skeptical": """
        Are you sure about the index?
        你确定索引生效了吗
        你確定嗎
        ¿Estás seguro?
        Tem certeza?
        根拠を見せて
        Ты уверен?
        Bist du dir sicher?
        T'es sûr ?
    """,
    "cautious": """
        Don't touch the lock file
        不要改配置文件
        別動設定檔
        No toques la configuración
        Não mexa na config
        設定は変更しないで
        Не трогай конфиг
        Bitte die Konfiguration nicht ändern
        Ne touche pas à la config
    """,
    "confused": """
        I don't understand the last step
        最后一步我没看懂
        這是什麼意思
        No entiendo
        Não entendi
        どういう意味？
        Не понимаю
        Das verstehe ich nicht
        Je ne comprends pas
    """,
    "satisfied": """
        The export works now, thanks
        现在正常了，谢谢
        沒問題了，謝謝
        Ya funciona, gracias
        Funcionou, obrigado
        動きました、ありがとう
        Заработало, спасибо
        Jetzt funktioniert es, danke
        Ça marche maintenant, merci
    """,
    "exploratory": """
        What are our options for the cache?
        缓存有哪些方案
        有沒有更好的做法
        ¿Qué opciones hay?
        Quais são as opções?
        他の方法はある？
        Какие есть варианты?
        Welche Optionen gibt es?
        Quelles sont les options ?
    """,
    "urgent": """
        I need the patch ASAP
        赶紧修一下
        趕快處理
        Es urgente
        Preciso disso pra ontem
        至急お願い
        Срочно
        Es ist dringend
        C'est urgent
    """,
    "neutral": """
        Add an export button
        加一个导出按钮
        新增一個匯出按鈕
        Agrega un botón de exportar
        Adicione um botão
        ボタンを追加して
        Добавь кнопку экспорта
        Füge einen Button hinzu
        Ajoute un bouton pour les exports
    """,
}


@pytest.mark.parametrize("expected", SAID)
def test_every_language_reaches_every_mode(expected):
    messages = [line.strip() for line in SAID[expected].strip().splitlines()]
    assert {message: mode(message) for message in messages} == dict.fromkeys(messages, expected)


@pytest.mark.parametrize(
    "message",
    [
        "Update the changelog",
        "Add a stopwatch to the distillery page",
        "This is not urgent, take your time.",
        "I'm not frustrated, just add the flag",
        "不着急，先加个按钮",
        "Make sure the export works",
        "If it still fails, add a retry",
        'The ticket says "urgent, still broken, wtf". Add a label field.',
        "Add a test for this:\n```\n# wtf, still broken!!\n```",
        "Summarise this log\n2026-01-02 10:00:01 ERROR job failed again, stop\nFATAL still broken",
        "> are you sure? this is urgent\nTranslate the line above",
        "",
    ],
)
def test_parts_of_words_negations_hypotheses_and_pastes_are_no_cues(message):
    assert mode(message) == "neutral"


@pytest.mark.parametrize(
    "message",
    ["not done", "It's not fixed", "That doesn't look good", "还没修好", "不太好", "效果不好", "现在不正常"],
)
def test_a_negated_success_is_no_success(message):
    contract = router.host({"message": message})
    assert contract["mode"] != "satisfied"
    assert not contract["satisfaction_lock"]["active"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("sitll borken", "frustrated"),
        ("stilllll not wrking", "frustrated"),
        ("are u suer", "skeptical"),
        ("dont tuoch the config", "cautious"),
        ("im confsued", "confused"),
    ],
)
def test_slips_of_the_fingers_are_read_as_meant(message, expected):
    assert mode(message) == expected


def test_a_real_word_is_not_taken_for_a_slip():
    assert router.explain({"message": "the skill fails"})["cues"] == [
        {"words": "fails", "family": "failure", "speaks_for": "neutral"}
    ]


@pytest.mark.parametrize("shape", ["Don't touch the config. {}", "{} Don't touch the config."])
def test_a_very_long_message_is_heard_at_either_end(shape):
    contract = router.host({"message": shape.format("The table has a row for each order. " * 50_000)})
    assert "scope_guard_requested" in contract["route_reasons"]


def test_the_weights_stay_under_a_megabyte():
    sizes = [path.stat().st_size for path in (Path(router.__file__).parent / "weights").iterdir()]
    assert 0 < sum(sizes) < 1_000_000


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("double check that", "skeptical"),
        ("Can you verify your changes?", "skeptical"),
        ("verify the email address before saving it", "neutral"),
        ("only fix the failing test", "cautious"),
        ("only show the badge to admins", "neutral"),
    ],
)
def test_a_check_or_a_limit_on_the_agent_is_told_from_one_in_the_feature(message, expected):
    assert mode(message) == expected
