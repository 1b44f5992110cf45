import hashlib
from datetime import date, datetime
from decimal import Decimal

import numpy as np

from clawock_assets.domain.core.digests import canonical, make_id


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
