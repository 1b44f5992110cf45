"""Every rule, in one list. All of them run on every plan, so that one retry can mend everything."""

from clawock_assets.domain.core.digests import make_id
from clawock_assets.domain.facts.ledger import Authorization
from clawock_assets.domain.review import cash_rules, citation_rules, fact_rules, feasibility_rules
from clawock_assets.domain.review.case import Rule

RULES = (
    Rule(
        "FACT_PLAN_DATE_PAST",
        "The plan is dated before the latest closed session, and is not filed as backdated.",
        fact_rules.plan_date_past,
    ),
    Rule(
        "FACT_TICKER_NOT_PRICEABLE",
        "The name is not held, and has no bar from the last 7 days.",
        fact_rules.ticker_not_priceable,
    ),
    Rule(
        "FACT_PRICE_NOT_OBSERVED",
        "A claim differs from the data, or `simulated_entry_price` is neither the ledger's price nor the trigger.",
        fact_rules.price_not_observed,
    ),
    Rule("FACT_ENTRY_PRICE_MISSING", "A price condition has no positive price.", fact_rules.entry_price_missing),
    Rule(
        "FACT_LEVEL_OFF_SCALE",
        "A trigger is under half or over twice the ledger's price.",
        fact_rules.level_off_scale,
    ),
    Rule("FACT_UNKNOWN_EVENT", "The ticker has no dated event with the cited id.", citation_rules.unknown_event),
    Rule("FACT_UNKNOWN_SETUP", "The ledger shows no such setup for the ticker.", citation_rules.unknown_setup),
    Rule(
        "FACT_UNKNOWN_RECEIPT",
        "This workspace never issued the cited receipt.",
        citation_rules.unknown_receipt,
    ),
    Rule(
        "FACT_EVENT_FROM_THE_FUTURE",
        "The cited event became known after the decision time.",
        citation_rules.event_from_the_future,
    ),
    Rule(
        "FACT_RECEIPT_FROM_THE_FUTURE",
        "A cited receipt read a bar that closed after the decision time, or the plan date's own bar.",
        citation_rules.receipt_from_the_future,
    ),
    Rule(
        "FACT_RECEIPT_DOES_NOT_REPLAY",
        "A cited receipt was altered, or its bars have been corrected since.",
        citation_rules.receipt_does_not_replay,
    ),
    Rule(
        "FEAS_SIZE_NOT_POSITIVE_INTEGER",
        "The size is not a positive whole number of shares, or comes to less than a lot.",
        feasibility_rules.size_not_positive_integer,
    ),
    Rule(
        "FEAS_NOT_A_BOARD_LOT",
        "The shares are not whole lots, nor the whole holding.",
        feasibility_rules.not_a_board_lot,
    ),
    Rule(
        "FEAS_BOARD_LOT_UNKNOWN",
        "The instrument's lot size is not recorded.",
        feasibility_rules.board_lot_unknown,
    ),
    Rule("FEAS_NOTHING_TO_SELL", "The book holds none of the name.", feasibility_rules.nothing_to_sell),
    Rule(
        "FEAS_SELL_EXCEEDS_HOLDING",
        "The plan's sales of one name together exceed the holding.",
        feasibility_rules.sell_exceeds_holding,
    ),
    Rule(
        "FEAS_EXCEEDS_CASH",
        "The plan's adds in one currency, with costs, together exceed its cash.",
        cash_rules.exceeds_cash,
    ),
    Rule("FEAS_NO_ROOM", "The cash does not buy one lot, or is not recorded.", cash_rules.no_room),
    Rule(
        "FEAS_PRICE_MISSING",
        "The name's last bar is more than three of its market's sessions old.",
        feasibility_rules.price_missing,
    ),
    Rule(
        "FEAS_ADD_ALREADY_OPEN",
        "An earlier add of the name, by the same method and replicate, can still trigger.",
        feasibility_rules.add_already_open,
    ),
    Rule(
        "FEAS_NO_INVALIDATION_PRICE",
        "An add names no setup and has no `invalidation_price`.",
        feasibility_rules.no_invalidation_price,
    ),
    Rule(
        "FEAS_NO_HYPOTHESIS",
        "An add names no setup and has no `hypothesis`.",
        feasibility_rules.no_hypothesis,
    ),
)


def authorization() -> Authorization:
    codes = tuple(rule.code for rule in RULES)
    return Authorization(make_id("auth", codes), codes)
