"""The workstation's work: enrolment, evaluation, calibration and selection."""
