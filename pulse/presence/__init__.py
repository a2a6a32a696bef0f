"""Shows the mood as Discord presence: `watcher` reads it, `feed` paces it and `connection` sends it."""
