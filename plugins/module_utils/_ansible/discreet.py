"""A module that keeps its options to itself."""

from __future__ import annotations

import json
from typing import Any

from ansible.module_utils.basic import AnsibleModule

_HIDDEN = {"module_args": "Not shown: values may be secrets."}


class DiscreetModule(AnsibleModule):  # type: ignore[misc]
    """Ansible copies options to syslog and, for -vvv, into the result.

    Its own remedy, no_log, also blanks each value wherever it occurs in the result, so "1" would garble every diff.
    """

    def log(self, *_message: Any, **_details: Any) -> None:
        pass

    def jsonify(self, data: Any) -> str:
        """Before ansible-core 2.19, its own first copies the whole result, in search of bytes that ours never hold."""
        return json.dumps(data)

    def exit_json(self, **result: Any) -> None:
        super().exit_json(**{**result, "invocation": _HIDDEN})

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(msg, **{**result, "invocation": _HIDDEN})
