"""What runs the beats: cron, systemd, or the daemon of `pulse run`."""

# Each is a module of this package that fits `pulse.install.Installer`.
SCHEDULERS = ("cron", "systemd")
