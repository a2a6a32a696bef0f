"""Shows the mood as Discord presence: `watcher` reads it, `throttle` paces it and `connection` sends it."""
