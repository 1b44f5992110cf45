"""A report, open in Chromium."""

import re
from pathlib import Path

from playwright.sync_api import expect

PATIENCE_MS = 180_000
DESKTOP = {"width": 1280, "height": 900}
_ROWS = """rows => rows.map(row => [...row.cells].map(cell => cell.textContent.replace(/\\s+/g, " ").trim()))"""
expect.set_options(timeout=PATIENCE_MS)


def figures(text):
    """Every number in the text, in order."""
    return [float(found.replace(",", "")) for found in re.findall(r"(?<![\w.])[-+]?\d[\d,]*(?:\.\d+)?", text)]


class Reader:
    def __init__(self, browser, bench, *flags):
        url, self.complaints = Path(bench.ok("report", *flags)["report"]).as_uri(), []
        self.page = page = browser.new_page(viewport=DESKTOP)
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda line: line.type in ("error", "warning") and self.complaints.append(line.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: request.url != url and self.complaints.append(request.url))
        page.goto(url)
        if page.locator("script:not([type])").count():
            page.wait_for_selector("body[data-ready]")

    def text(self, selector):
        return " ".join(self.page.locator(selector).first.text_content().split())

    def rows(self, table):
        return self.page.locator(f'[data-table="{table}"] tbody tr').evaluate_all(_ROWS)

    def row(self, table, name):
        """The cells after the one that starts with the name."""
        [found] = [row[1:] for row in self.rows(table) if row[0].startswith(name)]
        return found

    def traces(self, selector):
        """What a chart draws, by name."""
        drawn = self.page.locator(selector).first.evaluate("chart => JSON.parse(JSON.stringify(chart.data))")
        return {trace.get("name"): trace for trace in drawn}

    def search(self, words):
        self.page.fill("[name=text]", words)

    def open_call(self, decision_id):
        self.search(decision_id)
        self.page.click("#calls [data-call]")
        expect(self.page.locator("dialog[open]")).to_contain_text(f"clawock trace {decision_id}")
        return self.text("dialog")

    def reset(self):
        self.page.keyboard.press("Escape")
        self.search("")
