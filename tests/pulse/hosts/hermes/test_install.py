"""`pulse install hermes`."""

from support.host_settings import HERMES


def test_hermes_is_installed_in_its_active_profile_and_taken_off_the_disabled_list(pulse):
    profile = HERMES.path.parent / "profiles/work"
    profile.mkdir(parents=True)
    (HERMES.path.parent / "active_profile").write_text("work\n")
    (profile / "config.yaml").write_text("plugins:\n  disabled: [pulse]\n")
    pulse("install", "hermes")
    assert (profile / "config.yaml").read_text() == "plugins:\n  enabled: [pulse]\n  disabled: []\n"
    assert (profile / "plugins/pulse/plugin.yaml").exists()
