def test_a_preset_shows_at_once_in_a_workspace_that_was_at_rest(pulse):
    pulse("beat")
    pulse("init", "--preset", "cheerful")
    assert pulse("status", "--json").json()["mood_tag"] == "cheerful"
