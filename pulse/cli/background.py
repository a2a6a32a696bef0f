"""`python -m pulse.cli.background JOB`: the jobs that a hook hands to a process of their own."""

import sys

from pulse.cli import split_flags, unattended_config

if __name__ == "__main__":
    flags, (job,) = split_flags(sys.argv[1:])
    workspace, file, data = flags.get("--workspace"), flags.get("--config"), sys.stdin.buffer.read()
    if job == "on_halt":
        from pulse.turn.background import run_on_halt

        run_on_halt(unattended_config(workspace, file, needs="nothing"), data)
    else:
        from pulse.owner.forgetting import run_forget

        sys.exit(run_forget(unattended_config(workspace, file), data.decode()))
