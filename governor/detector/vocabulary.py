"""Words by which a call is understood: which tools and commands write, wait or only read.

A host passes what it knows of its own tools as `kind`, and an owner adds to these tables through `Run`.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(entry.strip() for entry in text.split(","))


def _table(**kinds: str) -> dict[str, str]:
    return {entry: kind for kind, entries in kinds.items() for entry in _words(entries)}


# Whole tool names, as lower-case words: "ShellCommand" and "shell_command" are both "shell command".
# These are common names that the verbs below would get wrong or miss.
TOOLS = _table(
    shell="""bash, sh, zsh, shell, exec, terminal, powershell, power shell, cmd, execute bash, exec command,
        shell command, local shell, unified exec, container exec, run command, run shell command,
        execute command, run terminal cmd, run shell, run bash, bash tool, shell tool""",
    write="""todo, memory, message, think, respond, reply, search replace, search and replace, find replace,
        find and replace""",
    wait="process, monitor, write stdin, read terminal, check job",
)

# For any other tool, the first word of its name that is listed here decides: "get_update" reads.
VERBS = _table(
    read="""read, get, list, search, find, fetch, view, show, describe, query, lookup, grep, glob, check,
        count, inspect, extract, snapshot, screenshot, status, ls, cat, look, browse""",
    write="""write, edit, patch, apply, create, update, delete, remove, insert, append, replace, save, set,
        add, put, post, send, move, rename, copy, upload, commit, push, merge, publish, store, mkdir, spawn,
        kill, stop, cancel, close, book, notify, react, mark, archive, label, assign, schedule, install,
        modify, upsert, click, type, press, fill, scroll, drag, generate, editor, overwrite, rewrite, change,
        undo, remember, tag, submit, approve, import, register, deploy, download, key, tap, swipe, hover""",
    wait="wait, sleep, poll, await, watch, yield, heartbeat, keepalive, alive, receive, listen",
)
# These verbs are also names of jobs: "deploy_status" asks about a deploy, where "set_status" writes.
JOB_VERBS = _words("deploy, upload, download, import, install, merge, commit, push, publish, copy, generate")
# A tool whose name says nothing is a pause if it is given only these.
DURATION_KEYS = _words("seconds, secs, ms, milliseconds, minutes, duration, duration_ms, durationMs")
# A read that is given one of these blocks until there is something to return.
BLOCKING_KEYS = _words("wait_seconds, waitSeconds, wait_time_seconds, WaitTimeSeconds, long_poll")
# Some hosts join a namespace to a tool's name with nothing between, as in "clocksleep".
JOINED_VERBS = ("sleep", "wait")
# A tool that is named for a job and for its output, such as "BashOutput" or "job_status", waits on that job.
JOBS = _words("process, job, task, agent, subagents, bash, shell, terminal, command, build, session")
JOB_OUTPUTS = _words("output, status, log, logs, progress")
# A wait with one of these words follows one job, where any other may be a plain pause.
POLL_WORDS = JOBS | JOB_OUTPUTS | {"poll", "stdin"}
# A read with one of these words in its name, action or command asks how something is going.
STATUS_WORDS = _words("""status, progress, health, ps, pgrep, jobs, tasks, task, agents, subagents, sessions,
    process, processes, tail, logs, inbox""")
# A command or tool with one of these words runs tests, which people repeat to see whether they are flaky.
TEST_WORDS = _words("""test, tests, pytest, unittest, jest, vitest, mocha, rspec, phpunit, ctest, nextest,
    tox, playwright, cypress, bench, benchmark, spec""")
# A call with one of these measures how long something takes, so a new duration is what it asks for.
TIMING_WORDS = _words("timing, timeit, bench, benchmark, hyperfine, perf, latency, speedtest, measure")
# So does a command that starts with one of these. As a tool's name, "ping" is more often a health check.
TIMERS = _words("time, /usr/bin/time, ping")
# A write with one of these in its name or action works a user interface. It may well have no effect.
GESTURES = _words("click, press, scroll, hover, tap, swipe, drag, key, keypress, keys, undo")
# A write with one of these fills in a form.
TYPING = _words("type, fill")
# A tool with one of these in its name, action or argument names moves something one step further each time.
STEPS = _words("""press, key, keys, keypress, scroll, swipe, undo, move, step, turn, rotate, up, down,
    forward, back, next, previous, skip, advance, increase, decrease, increment, decrement""")
STEP_KEYS = _words("direction, delta, dx, dy")
# So does a script for a page with one of these in it.
SCROLL_CUES = (".scrollBy(", ".scrollTo(")
# A call with one of these takes the next item of a series.
NEXT_WORDS = _words("next, pop, dequeue, claim")
# A call with one of these is meant to answer at random.
CHANCE_WORDS = _words("roll, dice, random, draw, flip, generate")
# A write with one of these is the agent's note on its own work, and changes nothing else.
NOTES = _words("todo, todos, think, plan, progress")
# A write with one of the first and one of the second only tidies up after the agent.
CLOSING = _words("kill, close, remove, clear")
CLOSABLE = _words("process, shell, browser, tab")
# A read with one of these returns a picture, of which we may be given only the caption.
PICTURES = _words("screenshot, image, zoom, photo, camera")
PICTURE_FILES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# A write with one of these changes a file, and a read with one of the next searches.
EDITS = _words("write, edit, editor, patch, replace")
SEARCHES = _words("search, grep, glob, lookup, select")
SEARCH_PROGRAMS = _words("grep, egrep, rg, ag, find, fd")
# A write with one of these sends its text to someone.
SENDING = _words("message, send, reply, notify, say")

# Tools that do several jobs name the job in an argument, and a verb there overrides the tool's own kind.
ACTION_KEYS = ("action", "command", "operation", "kind")
# Where a shell tool keeps its command, and where an interpreter keeps its program.
COMMAND_KEYS = ("command", "cmd", "script", "commands", "input")
CODE_KEYS = ("code", "script")
PATH_KEYS = ("path", "file_path", "filePath", "filepath", "filename", "file_name", "fileName", "file")
# A tool that is handed one of these with a path replaces the whole file, unless it is named as an addition.
CONTENT_KEYS = _words("content, contents, file_text, text")
ADDITIONS = _words("append, insert, add, edit, replace, patch, comment, annotate, annotation, post")
MESSAGE_KEYS = _words("message, text, content, body, summary")
# A tool whose name says nothing writes if it is handed one of the first, and reads if one of the second.
PAYLOAD_KEYS = _words(
    "content, contents, file_text, new_string, new_str, new_text, newText, edits, patch, diff"
)
QUERY_KEYS = _words("query, q, pattern, search, keyword, keywords, term, topic, question")
# Arguments that say why or how long, and not what. A call is the same call whatever they hold, except that
# the first few may be the whole point of a tool that we do not know, as in `report_bug(description=...)`.
PROSE_KEYS = _words("description, thought, reason, reasoning, rationale")
INCIDENTAL_KEYS = PROSE_KEYS | _words("""explanation, justification, timeout, timeout_ms, timeoutMs,
    yield_time_ms, yieldMs, max_output_tokens""")

# A program, then any words that must follow it somewhere: "sed -i" matches "sed -E -i.bak s/a/b/ f".
# The entry with the most words wins. A redirect into a file is always a write.
COMMANDS = _table(
    read="""cat, head, tail, less, wc, nl, ls, tree, stat, file, du, df, find, fd, grep, egrep, rg, ag, sed,
        awk, cut, sort, uniq, tr, jq, diff, cmp, which, type, ps, pgrep, lsof, pwd, cd, echo, printf, true,
        test, [, curl, git, done, fi, for, exit, git stash list, git stash show, git config --get,
        git config --list, tar -t, unzip -l, kill -0, Get-Content, Get-ChildItem, Select-String""",
    write="""cp, mv, rm, rmdir, mkdir, touch, ln, chmod, chown, tee, dd, truncate, install, patch,
        apply_patch, ed, rsync, scp, tar, zip, unzip, gzip, gunzip, kill, pkill, export, source, useradd,
        sed -i, sed --in-place, perl -i, perl -pi, find -delete, find -exec, sort -o, wget, curl -o, curl -O,
        curl -d, curl --data, curl POST, curl PUT, curl PATCH, curl DELETE, gcc, g++, cc, clang, javac, rustc,
        convert, magick, ffmpeg, pandoc, black, ruff format, gofmt -w, prettier --write,
        git add, git commit, git checkout, git switch, git restore, git reset, git apply, git merge,
        git rebase, git cherry-pick, git revert, git stash, git push, git pull, git clone, git init, git mv,
        git rm, git tag, git config, git branch -d, git branch -D, gh create, gh edit, gh comment, gh close,
        gh merge, pip install, pip3 install, pip uninstall, uv add, uv install, npm install, npm i, yarn add,
        pnpm add, cargo add, go get, apt install, apt-get install, brew install, conda install,
        docker build, docker rm, docker stop, docker tag, kubectl apply, kubectl delete, systemctl start,
        systemctl stop, systemctl restart, systemctl enable, tmux send-keys, Set-Content, Add-Content,
        Out-File, New-Item, Copy-Item, Move-Item, Remove-Item""",
    wait="""sleep, wait, watch, tail -f, tail -F, gh watch, gh checks, kubectl wait, kubectl rollout status,
        docker wait, squeue, qstat, Start-Sleep, gh run view""",
)
# Any other program works a user interface if this is its subcommand, as in `xdotool key Down`.
GESTURE_SUBCOMMANDS = _words("click, press, scroll, swipe, key")
# Programs that only show the file that they are given.
VIEWERS = _words("cat, head, tail, wc, nl, less")
# Programs whose arguments are only names and text, and say nothing of what the command is for.
TAKE_NO_SUBCOMMAND = VIEWERS | _words("cd, ls, echo, printf, grep, rg, sed, find, cp, mv, rm, mkdir, touch")
# Words that may stand before the program without being it.
PREFIXES = _words(
    "sudo, env, time, nohup, nice, timeout, xargs, command, exec, do, then, else, if, while, until, !, {"
)
# An inline script or query with one of these in it, in any case, writes or waits.
SCRIPT_CUES = _table(
    write=""".write(, .write_text(, .write_bytes(, .writelines(, writefilesync(, .to_csv(, .savefig(,
        insert into, delete from, create table, alter table""",
    wait="time.sleep(, asyncio.sleep(, settimeout(",
)
