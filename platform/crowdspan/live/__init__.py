"""Live updates over WebSockets, relayed from job rows."""
