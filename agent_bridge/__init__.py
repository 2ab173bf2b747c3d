"""The socket protocol, its client and server, and the games behind it."""
