"""Three analysts, a bull, a bear and a trader, who turn a frozen ledger into a plan."""
