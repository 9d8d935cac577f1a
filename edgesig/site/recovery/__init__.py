"""Adopting and replacing doors, backups, and the sealed site of a one-box shop."""
