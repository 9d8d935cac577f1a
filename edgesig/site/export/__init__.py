"""From an enrolment folder to a bundle."""
