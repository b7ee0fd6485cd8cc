"""Users, signing in, the first admin, and API tokens."""
