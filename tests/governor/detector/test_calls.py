import pytest

from governor import Run
from governor.detector.calls import Classifier


def kind(tool, arguments=None, tools=None, commands=None):
    return Classifier(tools, commands).classify(tool, arguments).kind


@pytest.mark.parametrize(
    ("expected", "names"),
    [
        ("write", "Write Edit MultiEdit NotebookEdit TodoWrite KillShell apply_patch update_plan write_file"),
        ("write", "patch todo memory message send_message sessions_spawn mcp__github__create_issue"),
        ("write", "search_replace find_and_replace file_editor text_editor remember"),
        ("wait", "BashOutput TaskOutput process write_stdin sleep wait_agent poll_job"),
        ("wait", "command_status read_terminal"),
        ("read", "Read Grep Glob WebFetch read_file search_files web_search memory_get get_update"),
        ("wait", "clocksleep collaborationwait_agent kanban_heartbeat sessions_yield"),
        ("read", "deploy_status upload_status"),
        ("write", "set_status update_task_status"),
        ("unknown", "mystery roll"),
    ],
)
def test_the_tools_of_each_host_are_known(expected, names):
    assert {name: kind(name) for name in names.split()} == dict.fromkeys(names.split(), expected)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("str_replace_editor", {"command": "view"}, "read"),
        ("str_replace_editor", {"command": "str_replace"}, "write"),
        ("message", {"action": "read"}, "read"),
        ("process", {"action": "kill"}, "write"),
        ("browser", {"action": "click"}, "write"),
        ("browser", {"action": "act", "request": {"kind": "click"}}, "write"),
        ("browser", {"action": "act", "kind": "wait"}, "wait"),
        ("process_manage", {"action": "log"}, "wait"),
        ("exec", {"code": "if (a > b) rm()", "command": "if (a > b) rm()"}, "unknown"),
        ("shell", {"commands": ["ls", "rm a"]}, "write"),
        ("exec", {"command": "rm a"}, "write"),
        ("terminal", '{"command": "sleep 3"}', "wait"),
        ("mystery", {"command": "touch a"}, "write"),
        ("mystery", {"path": "a", "new_string": "b"}, "write"),
        ("search", {"content": "b"}, "read"),
        ("sql", "SELECT a FROM t", "read"),
        ("python", {"code": "time.sleep(5)"}, "wait"),
        ("execute_bash", {"command": "", "is_input": "true"}, "wait"),
        ("exec_command", {"cmd": "touch a"}, "write"),
        ("shell", {"command": ["bash", "-lc", "ls && rm a"]}, "write"),
        ("shell", {"command": ["grep", "a > b; rm c", "f"]}, "read"),
    ],
)
def test_arguments_decide_for_a_tool_with_several_jobs(tool, arguments, expected):
    assert kind(tool, arguments) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd src && sed -E -i.bak s/a/b/ f", "write"),
        ("sudo A=1 timeout 5 /bin/rm x", "write"),
        ("echo a >> notes", "write"),
        ("git commit -m x", "write"),
        ("find . -name '*.o' | xargs rm", "write"),
        ("cat <<EOF\nx\nEOF\ntouch a", "write"),
        ("until curl -s localhost; do sleep 2; done", "wait"),
        ("bash -lc 'echo a > f'", "write"),
        ("sh -c 'sleep 5; ls'", "wait"),
        ("Set-Content a.txt x", "write"),
        ("tail -f log", "wait"),
        ("sed -n 1,5p f", "read"),
        ("pytest 2>&1 >/dev/null", "unknown"),
        ("grep 'a > b; rm c' f # rm -rf", "read"),
        ("python - <<'EOF'\nrm = 2 > 1\nsleep = 3\nEOF", "unknown"),
        ("git stash list", "read"),
        ("echo 'unclosed", "read"),
    ],
)
def test_a_shell_call_takes_the_kind_of_its_commands(command, expected):
    assert kind("Bash", {"command": command}) == expected


def test_an_owner_extends_and_overrides_the_tables():
    assert kind("mcp__ci__ship", tools={"ship": "write"}) == "write"
    assert kind("Edit", tools={"edit": "read"}) == "read"
    assert kind("box", "rm a", tools={"box": "shell"}) == "write"
    assert kind("Bash", "./ci status --all", commands={"./ci status": "wait"}) == "wait"
    assert kind("Bash", "./ci logs", commands={"./ci status": "wait"}) == "unknown"


def test_the_hosts_hint_beats_the_name_and_the_owner_beats_both():
    assert Classifier(None, None).classify("get_ticket", {}, "wait").kind == "wait"
    assert Classifier(None, None).classify("box", {"command": "rm"}, "shell").kind == "write"
    assert Classifier({"get_ticket": "write"}, None).classify("get_ticket", {}, "wait").kind == "write"


@pytest.mark.parametrize("table", ["tools", "commands"])
def test_an_unknown_kind_is_refused(table):
    with pytest.raises(ValueError, match="'ship' must be one of read, write, wait"):
        Run(**{table: {"ship": "wrote"}})
