#!/bin/sh
# Run a command with no network but loopback. Where that cannot be arranged, the command is not run.
set -eu

if ! reason=$(unshare --map-root-user --net ip link set lo up 2>&1); then
    echo "Not run: the real hosts need a network namespace (Linux, with unshare and ip). $reason" >&2
    exit 1
fi
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
