"""Shows the mood as Discord presence: `updates` follows and paces it, and `bridge` sends it."""
