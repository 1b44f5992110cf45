import hashlib
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pytest
import rfc8785
from hypothesis import example, given, settings
from hypothesis import strategies as st

from clawock_assets.domain.core.digests import canonical, make_id, plain
from clawock_assets.domain.market.bars import Basis


def test_an_id_is_the_hash_of_canonical_json_however_the_value_was_spelled():
    text = b'{"at":"2026-03-02T00:00:00Z","day":"2026-03-02","n":[1,2.5,3]}'
    value = {
        "n": (Decimal("1.00"), np.float64(2.5), 3.0),
        "day": date(2026, 3, 2),
        "at": datetime.fromisoformat("2026-03-02T08:00+08:00"),
    }
    assert canonical(value) == text
    assert make_id("x", value) == f"x-{hashlib.sha256(text).hexdigest()}"


def test_an_amount_past_the_safe_integers_still_has_a_form():
    assert canonical(Decimal(10**17)) == b"100000000000000000"


@dataclass
class Pair:
    second: object
    first: object


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(1 - 2**53, 2**53 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.decimals(-(10**20), 10**20),
    st.text(),
    st.dates(),
    st.sampled_from(Basis),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(), inner) | st.builds(Pair, inner, inner),
    max_leaves=12,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(VALUES)
@example({"\U0001f600": 1, "\ufb33": 2, 1: 3, "1": 4, "": "".join(map(chr, range(0x100))) + "\u2028"})
@example([-0.0, 1e-4, 9.999e-5, 1e-7, 1e16, 9999999999999998.0, 1e21, 100.0, np.float32(0.1), np.int64(3)])
def test_canonical_json_is_what_the_reference_library_writes(value):
    assert canonical(value) == rfc8785.dumps(plain(value))


def test_numbers_of_every_size_are_written_as_the_reference_library_writes_them():
    random = np.random.default_rng(0)
    numbers = random.normal(size=5000) * 10.0 ** random.integers(-9, 24, 5000)
    numbers = [*numbers.tolist(), *numbers.round(2).tolist()]
    assert canonical(numbers) == rfc8785.dumps(numbers)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), 2**53, -(2**53), "\ud800"])
def test_a_value_outside_canonical_json_is_refused(value):
    with pytest.raises(rfc8785.CanonicalizationError):
        canonical({"a": [value]})


def test_a_named_tuple_keeps_its_names():
    class Pair(NamedTuple):
        second: tuple
        first: int

    assert plain(Pair((2,), 1)) == {"first": 1, "second": [2]}
    assert canonical(Pair((2,), 1)) == b'{"first":1,"second":[2]}'
