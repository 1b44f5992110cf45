"""What was known at a cut: indicators, receipts, factors, the book and the fact ledger."""
