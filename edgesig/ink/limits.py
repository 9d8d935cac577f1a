"""The stated limits, which size every buffer."""

RATE = 100  # points a second, whatever the pen's own rate
QUIET_SECONDS = 2.0  # this long without new ink ends a signature of which nothing is known
PATIENT_SECONDS = 4.0  # and this long, one that is clearly unfinished
MAX_PAUSE_SECONDS = 10.0  # in ink that was handed over whole; after that it may be anyone's
MAX_SECONDS = 30.0
MAX_POINTS = round(MAX_SECONDS * RATE) + 1
MIN_STEP_SECONDS = 0.001  # samples that come closer together add nothing
MAX_SAMPLES = round(1.1 * MAX_SECONDS / MIN_STEP_SECONDS)
MIN_POINTS = 20  # less ink is a slip
MIN_REFERENCES = 3
MAX_REFERENCES = 30
MAX_VALUE = 1e12  # of a sample, in whatever unit
BATCH_SECONDS = 0.25  # of a live pen's ink at a time: fewer, larger batches are cheaper to score
