"""`pulse govern replay`: what the governor would have done in the conversations that a host has saved."""
