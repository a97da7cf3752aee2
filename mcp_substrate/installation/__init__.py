"""Clients' configuration files, and the checks of a whole set-up."""
