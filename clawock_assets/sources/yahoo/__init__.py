"""Bars, corporate actions and quotes from Yahoo Finance, through yfinance."""
