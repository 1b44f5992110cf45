"""Filings, insider trades and fundamentals from the SEC's EDGAR."""
