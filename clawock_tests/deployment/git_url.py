"""The last commit, installed by pip with the newest versions that it allows: make test-git-url"""

import sys

from clawock_tests.deployment.commands import succeed
from clawock_tests.deployment.new_user import ROOT, far_from_the_checkout, look_around


def test_a_new_user_installs_from_a_git_url_and_looks_around(tmp_path):
    programs = tmp_path / "venv" / "bin"
    succeed(sys.executable, "-m", "venv", programs.parent)
    away = far_from_the_checkout(programs, tmp_path)
    succeed("pip", "install", f"git+{ROOT.as_uri()}", **away)
    look_around(away)
