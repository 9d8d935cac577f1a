"""Signature files, enrolment folders and corpus layouts."""
