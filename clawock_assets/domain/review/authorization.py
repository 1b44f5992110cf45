"""The versioned set of rules and limits under which a plan is reviewed."""

from clawock_assets.domain.core.digests import make_id
from clawock_assets.domain.facts.ledger import Authorization, Binding
from clawock_assets.domain.review.house import House
from clawock_assets.domain.review.rules import rules_of


def authorization(house: House) -> Authorization:
    rules, risk = rules_of(house), house.risk
    version = make_id("auth", ([rule.code for rule in rules], risk, house.strategy, house.digests))
    binding = (rule for rule in rules if rule.code.startswith("AUTH_") or rule.code in house.enforced)
    stop, caps = risk.hard_stop, risk.caps
    return Authorization(
        version=version,
        rules=tuple(Binding(rule.code, rule.when, rule.reads) for rule in binding),
        caps={
            "hard_stop.loss_pct": stop.loss_pct if stop.enabled else None,
            "hard_stop.leveraged_loss_pct": stop.leveraged_loss_pct if stop.enabled else None,
            "regime_delever.volatility_pct": risk.regime_delever.volatility_pct
            if risk.regime_delever.enabled
            else None,
            "caps.single_name": caps.single_name,
            "caps.leveraged_share": caps.leveraged_share,
            "caps.cluster": caps.cluster,
            "caps.beta": caps.beta,
        },
        enforced=tuple(sorted(house.enforced)),
        restricted=tuple(sorted(house.restricted)),
    )
