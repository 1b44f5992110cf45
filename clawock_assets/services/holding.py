"""Whether a book beats holding: that of all filed calls, or of one method and replicate."""

from collections.abc import Mapping
from typing import Any

from clawock_assets.domain.book.shadow import ShadowBook
from clawock_assets.domain.core.digests import plain
from clawock_assets.domain.evaluation.holding import HoldingVerdict, holding_verdict
from clawock_assets.domain.evaluation.wording import explain
from clawock_assets.domain.proposals.log import Standing
from clawock_assets.domain.proposals.records import BookKey
from clawock_assets.services import results
from clawock_assets.services.view import DeskView


def verdicts(
    view: DeskView, key: BookKey | None = None, books: Mapping[str, ShadowBook] | None = None
) -> dict[str, HoldingVerdict]:
    """By currency. A caller that already has the key's books passes them, and they are not played again."""
    opening = results.opening_of(view, key)
    if opening is None:
        return {}
    filed = [r for r in view.results if r.logged.standing is Standing.FILED and key in (None, r.call.author.book_key)]
    return {
        currency: holding_verdict(
            view.settler, opening, currency, book, {r.call.evidence for r in filed if r.currency == currency}
        )
        for currency, book in (results.books(view, key) if books is None else books).items()
    }


def verdict_document(verdict: HoldingVerdict) -> dict[str, Any]:
    document = plain(verdict)
    reading: dict[str, Any] = document.pop("reading")
    if check := document["same_cash"]:
        check.update(check.pop("reading"))
    words = explain(verdict)
    return {**reading, **document, "headline": words.headline, "explanation": list(words.paragraphs)}


def shadow_document(view: DeskView, key: BookKey | None) -> dict[str, Any]:
    """One method's books, or those of all calls together with each method's beside them."""
    document = _judged_books(view, key) | {"note": results.COST_NOTE}
    if key is None:
        document["methods"] = [plain(one) | _judged_books(view, own) for own, one in results.authors(view).items()]
    return document


def _judged_books(view: DeskView, key: BookKey | None) -> dict[str, Any]:
    books = results.books(view, key)
    return {
        "books": {
            currency: plain(books[currency]) | {"versus_holding": verdict_document(verdict)}
            for currency, verdict in verdicts(view, key, books).items()
        },
        "evidence": results.evidence_in(view, key),
    }
