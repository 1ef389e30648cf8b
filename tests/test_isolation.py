import os
import pwd
from pathlib import Path

from ctxwatchd.agents.registry import AGENTS
from ctxwatchd.storage import paths


def test_no_default_path_leads_out_of_the_temporary_home(home):
    roots = [root for agent in AGENTS.values() for root in agent.roots(Path.home(), os.environ)]

    assert home != Path(pwd.getpwuid(os.getuid()).pw_dir)
    assert all(path.is_relative_to(home) for path in [*roots, paths.state_folder(), paths.config_file()])
