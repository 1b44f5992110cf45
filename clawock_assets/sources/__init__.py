"""Files and calendars from outside, turned into domain records."""
