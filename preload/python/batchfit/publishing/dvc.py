"""DVCLive and DVC: nothing is posted to Studio, and a saved experiment is not pushed."""

from __future__ import annotations

import os
from types import ModuleType


def go_offline(module: ModuleType) -> None:
    """These variables win over DVC's configuration files."""
    os.environ.update(DVC_STUDIO_OFFLINE="1", DVC_EXP_AUTO_PUSH="0")
