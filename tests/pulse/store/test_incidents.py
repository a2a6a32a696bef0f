from pulse.base.clock import DAY
from pulse.store import incidents
from pulse.store.incidents import Incident, Incidents
from pulse.store.pruning import prune

NOW = 1_800_000_000


def halt(**fields):
    return Incident(NOW, "halt", "hermes", "#general", "ls", "repeated")._replace(**fields)


def test_incidents_are_kept_for_thirty_days(config):
    store = Incidents(config.paths)
    for days in (31, 29):
        store.add(halt(at=NOW - days * DAY))
    assert store.recent(NOW) == [halt(at=NOW - 29 * DAY)]
    for now in (NOW - DAY, NOW):  # A first pass does not yet trust the clock.
        prune(config, now)
    assert len((config.paths.memory / "incidents.jsonl").read_text().splitlines()) == 1


def test_a_storm_of_incidents_loses_the_oldest(config, monkeypatch):
    monkeypatch.setattr(incidents, "_MAX_BYTES", 2_000)
    store = Incidents(config.paths)
    for second in range(50):
        store.add(halt(at=NOW + second))
    kept = store.recent(NOW)
    assert len(kept) < 12
    assert kept[-1].at == NOW + 49


def test_forgetting_takes_a_persons_names_and_leaves_the_halts(config, pulse):
    store = Incidents(config.paths)
    store.add(halt(author="discord:1", conversation="with Ada", session="dm:ada", private=True))
    store.add(halt(author="discord:1", session="room"))
    store.add(bobs := halt(author="discord:2", conversation="with Bob", session="dm:bob", private=True))
    pulse("forget", "1")
    assert store.recent(NOW) == [
        halt(conversation="[forgotten]", session="[forgotten]", private=True),
        halt(session="room"),
        bobs,
    ]
