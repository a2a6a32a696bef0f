"""Which tools and shell commands write, wait or only read. Owners add to this through `Run`."""


def _table(**kinds: str) -> dict[str, str]:
    return {entry.strip(): kind for kind, entries in kinds.items() for entry in entries.split(",")}


# Whole tool names, as lower-case words: "TodoWrite" and "todo_write" are both "todo write". These are the
# names of OpenClaw, Hermes, Claude Code and Codex that the verbs below would get wrong or miss.
TOOLS = _table(
    shell="""bash, sh, zsh, shell, exec, terminal, powershell, cmd, execute bash, exec command,
        shell command, local shell, unified exec, container exec, run command, run shell command,
        execute command, run terminal cmd, run shell, run bash, bash tool, shell tool""",
    write="""todo, memory, message, cron, cronjob, tts, text to speech, skill manage, think, respond, reply,
        clarify, ask user question, request user input, exit plan mode, enter plan mode, search replace,
        search and replace, find replace, find and replace""",
    wait="""process, bash output, task output, agent output, write stdin, monitor, sessions yield,
        subagents, job status, get job status, check job status, check job, task status, get task status,
        build status, get build status, command status, read terminal, get terminal output""",
)

# For any other tool, the first word of its name that is listed here decides: "get_update" reads.
VERBS = _table(
    read="""read, get, list, search, find, fetch, view, show, describe, query, lookup, grep, glob, check,
        count, inspect, extract""",
    write="""write, edit, patch, apply, create, update, delete, remove, insert, append, replace, save, set,
        add, put, post, send, move, rename, copy, upload, commit, push, merge, publish, store, mkdir, spawn,
        kill, stop, cancel, close, book, notify, react, mark, archive, label, assign, schedule, install,
        modify, upsert, click, type, press, fill, scroll, drag, generate, editor, overwrite, rewrite, change,
        undo, remember, tag, submit, approve, import, register, deploy, download, key""",
    wait="wait, sleep, poll, await, watch",
)

# Tools that do several jobs name the job in an argument, and a verb there overrides the tool's own kind.
ACTION_KEYS = ("action", "command", "operation")
# Where a shell tool keeps its command.
COMMAND_KEYS = ("command", "cmd", "script", "commands", "input")
# A tool whose name says nothing writes if it is handed one of these.
PAYLOAD_KEYS = frozenset(
    {
        "content",
        "contents",
        "file_text",
        "new_string",
        "new_str",
        "new_text",
        "newText",
        "edits",
        "patch",
        "diff",
    }
)
# Arguments that say why or how long, and not what. A call is the same call whatever they hold.
INCIDENTAL_KEYS = frozenset(
    {"description", "explanation", "justification", "thought", "timeout", "timeout_ms", "yield_time_ms"}
)

# A program, then any words that must follow it somewhere: "sed -i" matches "sed -E -i.bak s/a/b/ f".
# The entry with the most words wins. A redirect into a file is always a write.
COMMANDS = _table(
    read="git stash list, git stash show, git config --get, git config --list, tar -t, unzip -l",
    write="""cp, mv, rm, rmdir, mkdir, touch, ln, chmod, chown, tee, dd, truncate, install, patch,
        apply_patch, ed, rsync, scp, tar, zip, unzip, gzip, gunzip, kill, pkill, export, source, useradd,
        sed -i, sed --in-place, perl -i, perl -pi, find -delete, sort -o, wget, curl -o, curl -O, curl -d,
        curl --data, curl POST, curl PUT, curl PATCH, curl DELETE, gcc, g++, cc, clang, javac, rustc,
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

# Words that may stand before the program without being it.
PREFIXES = frozenset(
    {"sudo", "env", "time", "nohup", "nice", "timeout", "xargs", "command", "exec"}
    | {"do", "then", "else", "if", "while", "until", "!", "{"}
)
# An inline script or query with one of these in it, in any case, writes or waits.
SCRIPT_CUES = _table(
    write=""".write(, .write_text(, .write_bytes(, .writelines(, writefilesync(, .to_csv(, .savefig(,
        insert into, delete from, create table, alter table""",
    wait="time.sleep(",
)
# A write with one of these near its start moves something by a notch, so it is often meant several times.
NUDGES = ("press", "scroll", "click", "send-keys", '"key"', "undo")

# When the caller does not say whether a call failed, it did if its result opens or ends like this.
ERROR_OPENINGS = (
    "error",
    "an error",
    "traceback",
    "exception",
    "fatal:",
    "failure:",
    "blocked",
    "permission denied",
)
ERROR_ENDINGS = ("Error:", "ERROR:", "FAILED")

# A short result says "nothing" if it has one of these phrases, or no words but these.
EMPTY_PHRASES = (
    *("no output", "any output", "no match", "no result", "0 results", "no more", "no files", "nothing"),
    *("no such file", "file not found", "file does not exist"),
)
EMPTY_WORDS = frozenset(
    {"command", "process", "exit", "exited", "exit_code", "with", "code", "status"}
    | {"output", "stdout", "stderr", "error", "null", "none", "false"}
    | {"chunk", "id", "wall", "original", "token", "count", "results", "matches", "total_count"}
)
# So does a short failure with one of these: the page is not there, or not for us.
MISSED_PAGES = ("403", "404")

# A short result with one of these asks to be tried again: a job that is not done, or a fault that passes.
UNFINISHED = ("running", "pending", "queued", "in progress", "starting", "processing", "not ready")
PASSING_FAULTS = (
    *("429", "502", "503", "504", "rate limit", "too many requests", "overloaded", "try again later"),
    *("temporar", "timed out", "connection re"),
)
