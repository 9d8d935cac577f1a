"""The kiosk's service: callers, policy, stored state and the sockets."""
