"""Money, time, digests, findings and errors."""
