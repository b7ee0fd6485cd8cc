"""Background work. The job row is the truth; a worker claims it and runs it in a subprocess."""
