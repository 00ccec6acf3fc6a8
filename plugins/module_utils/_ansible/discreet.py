"""Runs a module's work so that its options do not show, and its result cannot steer a terminal."""

from __future__ import annotations

import gc
import json
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._base.errors import Failure, as_failure
from .._base.text import printable, with_texts
from .controller import NOTES_OPTION

Result = dict[str, Any]

_HIDDEN = {"module_args": "Not shown: values may be secrets."}
_PRINTED = ("msg", "stderr", "diff", "summary")  # Ansible or our action writes these to a terminal as they are


def escaped(result: Result) -> Result:
    return {key: with_texts(value, printable) if key in _PRINTED else value for key, value in result.items()}


def failed(failure: Failure) -> Result:
    """An empty message is left out: for a module that crashed, newer cores make one from the result's exception."""
    return {**failure.result, "failed": True, **({"msg": str(failure)} if str(failure) else {})}


def result_of(work: Callable[[], Mapping[str, Any]]) -> Result:
    """Return the result of `work`, or a failed result for whatever it raises."""
    try:
        return dict(work())
    except Exception as error:
        return failed(as_failure(error))


class DiscreetModule(AnsibleModule):  # type: ignore[misc]
    """Ansible copies options to syslog and, for -vvv, into the result. This module does not.

    Ansible's own remedy, no_log, blanks each value wherever it occurs in the result, so "1" would garble every diff.
    """

    def __init__(self, options: Mapping[str, Any], **features: Any) -> None:
        gc.set_threshold(100_000)  # we build large trees that hold no cycles
        super().__init__(argument_spec={**options, **NOTES_OPTION}, supports_check_mode=True, **features)

    def answer(self, work: Callable[[], Mapping[str, Any]]) -> None:
        """Run `work`, and end the module with its result or its error."""
        result = result_of(work)
        gc.freeze()  # or Python would search all its objects for cycles as it exits
        for warning in result.pop("warnings", ()):
            self.warn(warning)
        (self.fail_json if result.pop("failed", False) else self.exit_json)(**result)

    def warn(self, warning: str, **details: Any) -> None:
        super().warn(self.shown({"msg": warning})["msg"].replace("\n", " "), **details)

    def exit_json(self, **result: Any) -> None:
        super().exit_json(**{**self.shown(result), "invocation": _HIDDEN})

    def fail_json(self, msg: str, **result: Any) -> None:
        super().fail_json(**{**self.shown({**result, "msg": msg}), "invocation": _HIDDEN})

    def log(self, *_message: Any, **_details: Any) -> None:
        pass

    def jsonify(self, data: Any) -> str:
        """Skip the copy of the whole result that cores before 2.19 make, in search of bytes that ours never hold."""
        return json.dumps(data)

    def add_path_info(self, result: Result) -> Result:
        """Keep Ansible from looking at the result's dest with any "$" in it expanded, which would crash."""
        return result

    def shown(self, result: Result) -> Result:
        return escaped(result)
