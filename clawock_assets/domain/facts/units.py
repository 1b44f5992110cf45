"""The unit of a computed number, which names the key that it is returned under."""

from enum import StrEnum

from clawock_assets.domain.core.errors import RefusalError, quoted


class Unit(StrEnum):
    PLAIN = "plain"
    PRICE = "price"
    PERCENT = "percent"
    PP = "pp"
    MULTIPLE = "multiple"
    SIGMA = "sigma"

    @property
    def value_key(self) -> str:
        return _VALUE_KEYS.get(self, "value")


_VALUE_KEYS = {
    Unit.PERCENT: "value_pct",
    Unit.PP: "value_pp",
    Unit.MULTIPLE: "value_multiple",
    Unit.SIGMA: "value_sigma",
}
_OTHER_NAMES = {"pct": "percent", "%": "percent", "x": "multiple"}


def unit_named(text: str) -> Unit:
    name = text.strip().lower()
    try:
        return Unit(_OTHER_NAMES.get(name, name))
    except ValueError:
        raise RefusalError(f"{quoted(text)} is not a unit. Use one of {', '.join(Unit)}.") from None


def shared_unit(units: list[Unit | None]) -> Unit | None:
    """None is a literal's: it has no unit until it meets a measurement."""
    return units[0] if len(set(units)) == 1 else Unit.PLAIN


def sum_unit(left: Unit | None, right: Unit | None) -> Unit | None:
    return Unit.PP if left is right is Unit.PERCENT else shared_unit([left, right])


def product_unit(left: Unit | None, right: Unit | None) -> Unit | None:
    return Unit.PLAIN if left and right else left or right


def quotient_unit(left: Unit | None, right: Unit | None) -> Unit | None:
    return Unit.PLAIN if right else left
