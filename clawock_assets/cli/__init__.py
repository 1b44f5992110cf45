"""The clawock command."""

import os

# Read when numpy loads. OpenBLAS's idle threads would otherwise spin for a third of a tool call's time.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
