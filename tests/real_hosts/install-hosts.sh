#!/bin/sh
# Install the real OpenClaw, Hermes, Claude Code and Codex for `make test-hosts`, outside the checkout.
# A finished part leaves a stamp that names its version, so a second run costs nothing.
set -eu

OPENCLAW_VERSION=2026.9.6
HERMES_VERSION=0.19.0
CLAUDE_CODE_VERSION=2.1.358
CODEX_VERSION=0.177.3
cache=${PULSE_HOSTS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pulse-hosts}
python=${PYTHON:-python3}

# OpenClaw's own range: >=24.16 <25, or >=26.1.
suits_openclaw() {
    "$1" -e 'const [a, b] = process.versions.node.split(".").map(Number);
             process.exit((a === 24 && b >= 16) || (a === 26 && b >= 1) || a > 26 ? 0 : 1)' 2>/dev/null
}

install_node() {
    suits_openclaw "$cache/bin/node" && return
    if suits_openclaw node; then
        node=$(command -v node)
    elif command -v micromamba >/dev/null; then
        rm -rf "$cache/node"
        micromamba create --yes --quiet --prefix "$cache/node" --channel conda-forge 'nodejs>=24.16,<25'
        node=$cache/node/bin/node
    else
        echo "OpenClaw needs Node 24.16 or later in 24.x: put one on PATH, or install micromamba." >&2
        exit 1
    fi
    ln -sf "$node" "$cache/bin/node"
    ln -sf "$(dirname "$node")/npm" "$cache/bin/npm"
}

install_openclaw() {
    stamp=$cache/openclaw/installed-$OPENCLAW_VERSION
    [ -e "$stamp" ] && return
    rm -rf "$cache/openclaw"
    PATH=$cache/bin:$PATH npm install --prefix "$cache/openclaw" --ignore-scripts --no-audit --no-fund \
        --no-update-notifier --loglevel error "openclaw@$OPENCLAW_VERSION"
    ln -sf "$cache/openclaw/node_modules/.bin/openclaw" "$cache/bin/openclaw"
    touch "$stamp"
}

# OpenClaw trusts its Discord channel only if it installed it itself. The tests copy this state folder.
install_discord_channel() {
    stamp=$cache/openclaw/discord-installed
    [ -e "$stamp" ] && [ -d "$cache/discord" ] && return
    rm -rf "$cache/discord"
    PATH=$cache/bin:$PATH OPENCLAW_STATE_DIR=$cache/discord OPENCLAW_CONFIG_PATH=$cache/discord/openclaw.json \
        OPENCLAW_NO_AUTO_UPDATE=1 DO_NOT_TRACK=1 \
        openclaw plugins install "npm:@openclaw/discord@$OPENCLAW_VERSION" --accept-capabilities </dev/null
    touch "$stamp"
}

install_hermes() {
    stamp=$cache/hermes/installed-$HERMES_VERSION
    [ -e "$stamp" ] && [ -x "$cache/hermes/bin/python" ] && return
    rm -rf "$cache/hermes"
    "$python" -m venv "$cache/hermes"
    "$cache/hermes/bin/python" -m pip install --quiet --disable-pip-version-check \
        "hermes-agent[anthropic]==$HERMES_VERSION" "python-telegram-bot==22.6"
    ln -sf "$cache/hermes/bin/hermes" "$cache/bin/hermes"
    touch "$stamp"
}

# Claude Code does not start unless its install script has run.
install_coding_clients() {
    stamp=$cache/coding/installed-$CLAUDE_CODE_VERSION-$CODEX_VERSION
    [ -e "$stamp" ] && return
    rm -rf "$cache/coding"
    PATH=$cache/bin:$PATH npm install --prefix "$cache/coding" --no-audit --no-fund --no-update-notifier \
        --loglevel error "@anthropic-ai/claude-code@$CLAUDE_CODE_VERSION" "@openai/codex@$CODEX_VERSION"
    ln -sf "$cache/coding/node_modules/.bin/claude" "$cache/coding/node_modules/.bin/codex" "$cache/bin/"
    touch "$stamp"
}

mkdir -p "$cache/bin"
install_node
install_openclaw
install_discord_channel
install_hermes
install_coding_clients
echo "OpenClaw $OPENCLAW_VERSION, Hermes $HERMES_VERSION, Claude Code $CLAUDE_CODE_VERSION" \
    "and Codex $CODEX_VERSION are in $cache"
