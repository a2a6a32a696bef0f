#!/bin/sh
# Holds a copy of a plugin's backlog in memory, and gives it to Pulse once the host has ended.
#
# The arguments are Pulse's command. On stdin, `NUMBER EVENT` adds an event and a bare `NUMBER` takes it back.
# Stdin closes however the host ends, so this works where an exit handler would never run.

# A service manager sends this to all of a host's processes at once. This one ends by itself.
trap '' TERM

backlog=$(
    export LC_ALL=C
    awk 'NF > 1 { held[$1] = $0 } NF == 1 { delete held[$1] } END { for (n in held) print held[n] }' |
        sort -n | cut -d ' ' -f 2-
)

# The first pause lets the host's own child finish the event that it has.
for pause in 1 1 2 4 8; do
    [ -n "$backlog" ] || exit 0
    sleep "$pause"
    answered=$(printf '%s\n' "$backlog" | "$@" --serve | grep -c '^{.*"action"')
    # The event at which Pulse died goes last, in case it was the cause.
    backlog=$(printf '%s\n' "$backlog" |
        awk -v died=$((answered + 1)) 'NR == died { last = $0 } NR > died { print } END { print last }')
done
