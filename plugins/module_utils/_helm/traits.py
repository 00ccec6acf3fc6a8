"""Says what each version of Helm does differently. The reading of values files differs too: see `_model/layers.py`."""

from __future__ import annotations


class Trait:
    """Each trait is the first version that has it."""

    TAKE_OWNERSHIP_FLAG = (3, 17)
    HTTPS_ON_LOOPBACK = (3, 18)  # it can log in to a registry on this machine and not send the password in the clear
    ONLY_HTTPS = (4, 0)  # it does not fall back to plain HTTP if a registry answers in that
    SERVER_SIDE_APPLY = (4, 0)  # with --server-side and --force-conflicts; --force is then spelt --force-replace
    STRICT_REPLACE = (4, 0)  # when it replaces an object, it has the server refuse unknown fields
    POST_RENDERER_PLUGINS = (4, 0)  # a post-renderer is a plugin, which sees hooks and output that goes to a folder
    DRY_RUN_ASKS_CLUSTER = (4, 0)  # `template` learns the cluster's version and APIs without --validate
    STRICT_REPO_UPDATE = (4, 0)  # `repo update` fails if one repository does
    UPDATES_UNLISTED = (4, 2)  # it updates an object that exists and that no revision lists, where others fail
