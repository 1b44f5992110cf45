import json

from clawock_tests.compatibility import interface
from clawock_tests.compatibility.freeze import SNAPSHOT


def test_no_command_flag_name_or_key_has_gone_and_each_new_one_is_recorded(bench):
    now, recorded = interface.describe(bench), json.loads(SNAPSHOT.read_text(encoding="utf-8"))

    def lines(snapshot):
        return {(owner, name) for owner, names in snapshot.items() for name in ("", *names.split())}

    assert lines(recorded) - lines(now) == set(), "Programs rely on these. Put them back."
    assert lines(now) - lines(recorded) == set(), "Run `python -m clawock_tests.compatibility.freeze interface`."
