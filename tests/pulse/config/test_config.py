import json
import shutil
from pathlib import Path

import pytest

from pulse.base.errors import InputError
from pulse.config import load_config
from pulse.config.credentials import discord_token, model_endpoint

ROOT = Path(__file__).parents[3]
LOCAL = "http://localhost:11434/v1"


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
    return path


def test_the_workspace_is_the_flag_the_variable_the_config_key_or_the_home(
    scratch_home, tmp_path, monkeypatch
):
    assert load_config().paths.workspace == scratch_home / ".pulse"
    write(scratch_home / ".pulse/config.json", {"workspace": "~/agent"})
    assert load_config().paths.workspace == scratch_home / "agent"
    named = str(write(tmp_path / "named.json", {"workspace": "beside"}))
    assert load_config(file=named).paths.workspace == tmp_path / "beside"
    monkeypatch.setenv("PULSE_WORKSPACE", "/variable")
    assert load_config(file=named).paths.workspace == Path("/variable")
    assert load_config("/flag", named).paths.workspace == Path("/flag")


def test_a_named_file_is_laid_over_the_workspaces_own_and_passed_on_to_installed_commands(
    configure, tmp_path
):
    configure(preset="stoic", model={"daily_calls": 5})
    named = write(tmp_path / "named.json", {"preset": "gentle", "model": {"timeout_seconds": 9}})
    config = load_config(file=str(named))
    assert (config.personality.name, config.model.daily_calls, config.model.timeout_seconds) == (
        "gentle",
        5,
        9,
    )
    assert config.command("beat")[-2:] == ["--config", str(named)]


@pytest.mark.parametrize("comment", ["", "// mine\n"])
def test_a_section_that_is_typed_twice_keeps_both_parts(workspace, comment):
    first = '"channels": {"42": {"mood": false}}, "preset": "stoic"'
    second = '"channels": {"42": {"router": false}, "43": {"mood": false}}, "preset": "gentle"'
    write(workspace / "config.json", f"{comment}{{{first}, {second}}}")
    config = load_config()
    assert config.channels == {"42": {"mood": False, "router": False}, "43": {"mood": False}}
    assert config.personality.name == "gentle"


@pytest.mark.parametrize("size", [40, 41])
def test_a_zeroed_file_is_named_as_such(workspace, size):
    write(workspace / "config.json", "\0" * size)
    with pytest.raises(InputError, match="only zero bytes"):
        load_config()


def test_paths_are_relative_to_the_workspace(configure, pulse, workspace, scratch_home):
    configure(
        paths={"pulse_state": "a/s.json", "mood_injection": "~/m.md", "heartbeat_buffer": "b", "log": "l"}
    )
    pulse("buffer", "user", "hello")
    assert pulse("beat", "--json").json()["read"] == 1
    assert all(
        p.is_file() for p in (workspace / "a/s.json", scratch_home / "m.md", workspace / "b", workspace / "l")
    )


def test_the_examples_change_nothing(workspace, config):
    workspace.mkdir()
    shutil.copy(ROOT / "config.example.json", workspace / "config.json")
    shutil.copy(ROOT / ".env.example", workspace / ".env")
    example = load_config()
    assert example._replace(files=(), token=None) == config
    assert (discord_token(example), model_endpoint(example)) == (None, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_as_people_save_them(workspace, encoding):
    typed = (
        '// mine\r\n{"token": "a//b,}", /* note */\r\n\r\n"_note": 1, "model": {"daily_calls": "7",},\r\n}'
    )
    write(workspace / "config.json", typed, encoding)
    write(workspace / ".env", "# mine\r\n\r\nexport MINIMAX_API_KEY='k${HOME}' # note\r\n", encoding)
    config = load_config()
    assert (config.token, config.model.daily_calls, model_endpoint(config).key) == ("a//b,}", 7, "k${HOME}")


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ({"tokn": "x"}, "tokn is not a setting; the nearest is token"),
        ({"paths": {"logs": "x"}}, "paths.logs is not a setting; the nearest is log"),
        ({"half_life_hours": 1}, "the nearest is mood.half_life_hours"),
        ({"paths": {"log": "pulse_state.json"}}, "a file of its own"),
        ({"paths": {"log": ".."}}, "paths.log must name a file"),
        ({"paths": {"log": "config.json"}}, "a file of its own"),
        ({"mood": {"baseline": {"warmth": 2}}}, "mood.baseline.warmth must be a number from 0 to 1"),
        ({"mood": {"reactivity": float("nan")}}, "mood.reactivity must be a number"),
        ({"mood": {"voice": "word " * 100}}, "shorten"),
        ({"mood": {"wording": {"snark": ["one"]}}}, "must list 5 sentences"),
        ({"mood": {"terms": {" ": "insult"}}}, "mood.terms must not hold a blank"),
        ({"channels": {"#general": None}}, "channels.#general must be a JSON object"),
        ({"preset": "evil"}, "preset must be one of balanced"),
        ({"timezone": "Mars/Olympus"}, "timezone must be a time zone"),
        ({"hosts": {"codex": {"governor": "maybe"}}}, "hosts.codex.governor must be one of on, off, watch"),
        ("[]", "must be a JSON object"),
        ('{\n"token": }', "line 2"),
        ("[" * 50_000 + "]" * 50_000, "nested"),
        (" " * 300_000, "larger than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_setting_is_named(workspace, content, told):
    write(workspace / "config.json", content)
    with pytest.raises(InputError, match=told):
        load_config()


def test_the_owner_can_override_any_part_of_a_preset(configure, pulse):
    mood = {
        "baseline": {"warmth": 0.2},
        "half_life_hours": None,
        "voice": "You are a pirate.",
        "wording": {"warmth": ["Arr.", "b", "c", "d", "e"]},
        "statuses": {"frosty": "Ahoy"},
    }
    config = configure(preset="stoic", mood=mood)
    assert (config.personality.half_life_hours, config.personality.reactivity) == (0, 0.4)
    assert pulse("beat", "--json").json()["dims"]["snark"] == 0.33
    text = config.paths.mood_injection.read_text()
    assert "You are a pirate." in text
    assert "Arr." in text
    assert pulse("status", "--json").json()["last_status"] == "Ahoy"


def test_the_environment_beats_dotenv_which_beats_the_config(configure, workspace, monkeypatch):
    config = configure(token="from-config")
    assert discord_token(config) == "from-config"
    assert "from-config" not in repr(config)
    write(workspace / ".env", "DISCORD_TOKEN=from-dotenv")
    monkeypatch.setenv("DISCORD_TOKEN", "")
    assert discord_token(config) == "from-dotenv"
    monkeypatch.setenv("DISCORD_TOKEN", "from-environment\n")
    assert discord_token(config) == "from-environment"


@pytest.mark.parametrize(
    ("dotenv", "url", "endpoint"),
    [
        ("MINIMAX_API_KEY=k", None, ("https://api.minimax.io/v1", "k")),
        ("MINIMAX_API_KEY=k", "https://api.minimaxi.com/v1/", ("https://api.minimaxi.com/v1", "k")),
        ("MINIMAX_API_KEY=k", LOCAL, (LOCAL, None)),
        (
            "MINIMAX_API_KEY=k",
            "https://api.minimax.io.example/v1",
            ("https://api.minimax.io.example/v1", None),
        ),
        ("PULSE_API_KEY=k", LOCAL, (LOCAL, "k")),
        ("PULSE_API_KEY=k\nPULSE_BASE_URL=https://a.example/v1", LOCAL, (LOCAL, None)),
    ],
)
def test_a_key_goes_only_to_the_url_it_was_set_for(config, workspace, monkeypatch, dotenv, url, endpoint):
    write(workspace / ".env", dotenv)
    monkeypatch.setenv("PULSE_BASE_URL", url or "")
    found = model_endpoint(config)
    assert (found.base_url, found.key) == endpoint


def test_a_key_in_dotenv_belongs_to_the_url_in_the_config(configure, workspace, monkeypatch):
    config = configure(model={"base_url": "https://a.example/v1"})
    write(workspace / ".env", "PULSE_API_KEY=k")
    assert model_endpoint(config).key == "k"
    monkeypatch.setenv("PULSE_BASE_URL", LOCAL)
    assert model_endpoint(config).key is None


@pytest.mark.parametrize(
    ("dotenv", "told"),
    [
        ("A=1\n\nsk-secret", "line 3 is not NAME=value"),
        ("PULSE_API_KEY='sk-secret", "line 1"),
        ("PULSE_API_KEY=“sk-secret”", "PULSE_API_KEY holds"),
        ("PULSE_BASE_URL=localhost:11434", "must be a URL"),
    ],
)
def test_a_bad_dotenv_is_named_without_its_secret(pulse, workspace, dotenv, told):
    write(workspace / ".env", dotenv)
    result = pulse("beat")
    assert result.refused(told)
    assert "sk-secret" not in result.err
