#!/bin/sh
# Run a command with no network but loopback, where the system lets a user have a network namespace.
set -eu

if unshare --map-root-user --net ip link set lo up 2>/dev/null; then
    exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo "No network namespace here: only their own settings keep the hosts on loopback." >&2
exec "$@"
