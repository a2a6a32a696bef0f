from pulse.base.clock import DAY
from pulse.store.daemons import LOGIN_BURST, LOGIN_REFILL, BridgeState, BridgeStore

NOW = 1_800_000_000


def spent():
    state = BridgeState()
    for _ in range(LOGIN_BURST):
        assert state.login_wait(NOW) == 0
        state = state.logging_in(NOW)
    return state


def test_a_day_of_crashing_every_five_seconds_uses_a_tenth_of_discords_limit(config):
    logins, state = 0, BridgeState()
    for now in range(NOW, NOW + int(DAY), 5):
        if not state.login_wait(now):
            BridgeStore(config.paths).record(state.logging_in(now))
            logins, state = logins + 1, BridgeStore(config.paths).state
    assert 100 <= logins <= 106


def test_logins_come_back_one_at_a_time():
    state, later = spent(), NOW + LOGIN_REFILL
    assert state.login_wait(NOW) == LOGIN_REFILL
    assert state.login_wait(later) == 0
    assert state.logging_in(later).login_wait(later) == LOGIN_REFILL


def test_a_clock_set_back_neither_refills_the_budget_nor_blocks_it_for_long():
    state, earlier = spent(), NOW - 365 * DAY
    assert state.login_wait(earlier) == LOGIN_REFILL
    assert state.logging_in(earlier).login_wait(earlier + LOGIN_REFILL) == 0


def test_a_damaged_record_is_set_aside(config):
    file = config.paths.memory / "presence.json"
    file.parent.mkdir(parents=True)
    file.write_text('{"refilled_at": ')
    BridgeStore(config.paths).record(spent())
    assert BridgeStore(config.paths).state == spent()
    assert [path.read_text() for path in file.parent.glob("*.damaged-*")] == ['{"refilled_at": ']
