"""The model process, which keeps models warm, and its client. No Django."""
