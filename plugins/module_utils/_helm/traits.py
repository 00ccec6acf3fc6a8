"""Says what each version of Helm does differently. The reading of values files differs too: see `_model/layers.py`."""

from __future__ import annotations

from enum import Enum, auto


class Trait(Enum):
    TAKE_OWNERSHIP_FLAG = auto()
    HTTPS_ON_LOOPBACK = auto()  # it can log in to a registry on this machine without sending the password in the clear
    SERVER_SIDE_APPLY = auto()  # with --server-side and --force-conflicts; --force is then spelt --force-replace
    STRICT_REPLACE = auto()  # when it replaces an object, it has the server refuse unknown fields
    POST_RENDERER_PLUGINS = auto()  # a post-renderer is a plugin, which sees hooks and output that goes to a folder
    DRY_RUN_ASKS_CLUSTER = auto()  # `template` learns the cluster's version and APIs without --validate
    STRICT_REPO_UPDATE = auto()  # `repo update` fails if one repository does


SINCE = {
    Trait.TAKE_OWNERSHIP_FLAG: (3, 17),
    Trait.HTTPS_ON_LOOPBACK: (3, 18),
    Trait.SERVER_SIDE_APPLY: (4, 0),
    Trait.STRICT_REPLACE: (4, 0),
    Trait.POST_RENDERER_PLUGINS: (4, 0),
    Trait.DRY_RUN_ASKS_CLUSTER: (4, 0),
    Trait.STRICT_REPO_UPDATE: (4, 0),
}
