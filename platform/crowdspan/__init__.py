"""Accounts, jobs and live updates, and the settings that join the apps."""
