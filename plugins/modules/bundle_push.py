"""Pushes a bundle's images to a site's registry."""

from __future__ import annotations

DOCUMENTATION = r"""
module: bundle_push
short_description: Verify a bundle, and push its images to a registry
version_added: 1.1.0
description:
  - Checks every file of the bundle against its index, then pushes the images that the registry lacks. They keep their
    digests.
  - An image goes to C(<registry>/<source host>/<path>), where C(image_registry) of M(chartlayers.helm.helm_install)
    expects it. A colon in the source's host becomes an underscore.
author: The chartlayers.helm contributors
requirements:
  - Python 3.9 or newer
extends_documentation_fragment:
  - chartlayers.helm.options.notes
  - chartlayers.helm.options.crane
attributes:
  check_mode:
    description: Verifies the bundle and asks the registry, but pushes nothing.
    support: full
  diff_mode:
    description: Returns what changed in diff mode.
    support: none
options:
  src:
    description: The bundle's folder on the target.
    type: str
    required: true
  checksum:
    description:
      - The checksum that M(chartlayers.helm.bundle_build) returned. Without it, the task still detects a damaged
        bundle, but cannot tell if someone has replaced the whole bundle.
    type: str
  registry:
    description: The site's registry, as C(host[:port][/prefix]).
    type: str
    required: true
  username:
    description: The user for that registry. By default, Docker's stored logins apply.
    type: str
  password:
    description: That user's password. C(crane) gets it in a private file.
    type: str
  ca_file:
    description: A CA bundle on the target that the registry's certificate is checked against.
    type: str
  plain_http:
    description: Reach the registry without TLS, or without checking its certificate.
    type: bool
    default: false
  parallel:
    description: How many images are pushed at once.
    type: int
    default: 4
seealso:
  - module: chartlayers.helm.bundle_build
"""

EXAMPLES = r"""
- name: Fill the site's registry
  chartlayers.helm.bundle_push:
    src: "{{ playbook_dir }}/bundle"
    checksum: "{{ bundle.checksum }}"
    registry: "{{ site_registry }}/shop"
"""

RETURN = r"""
checksum:
  description: The bundle's checksum.
  type: str
  returned: unless the bundle was refused
images:
  description:
    - For each image its C(name) at the source, its C(target) in the registry, its C(digest), and whether it was
      C(pushed), or in check mode would be.
  type: list
  elements: dict
  returned: unless the bundle was refused
"""

from typing import Any

from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.options import CRANE, REGISTRY_ACCESS, Spec
from ..module_utils._ansible.progress import Progress
from ..module_utils._ansible.requests import checked_parallel
from ..module_utils._base.errors import Failure
from ..module_utils._bundle.crane import Crane
from ..module_utils._bundle.push import Pusher, target_of
from ..module_utils._files.bundle_folder import read_index, require_checksum, require_whole
from ..module_utils._model.images import Registry, checked_registry

OPTIONS: Spec = {
    "src": {"type": "str", "required": True},
    "checksum": {"type": "str"},
    "registry": {"type": "str", "required": True},
    **REGISTRY_ACCESS,
    "parallel": {"type": "int", "default": 4},
    **CRANE,
}


def push_bundle(task: Task) -> dict[str, Any]:
    options, runner, files = task.options, task.helm.runner, task.helm.files
    registry, folder = checked_registry(options["registry"], "registry"), task.input_path(options["src"])
    access = Registry(registry.partition("/")[0], **{name: options[name] for name in REGISTRY_ACCESS})
    crane = Crane(files.program(options["crane_path"]), [access.opened_by(files.path)], runner)
    progress = Progress(options, runner)
    index = read_index(folder)
    require_checksum(index, folder, options["checksum"])
    progress.say(f"Verifying {len(index.files)} files")
    require_whole(folder, index.files)
    pusher = Pusher(folder, index, registry, crane, runner.workspace, checked_parallel(options["parallel"]))
    uploads = pusher.plan(task.warn)
    errors = dict.fromkeys(x.image.name for x in uploads) if task.check_mode else pusher.push(uploads, progress.say)
    pushed = {name for name, error in errors.items() if not error}
    images = [
        {"name": str(x.name), "target": str(target_of(x, registry)), "digest": x.digest, "pushed": x.name in pushed}
        for x in index.images
    ]
    result = {"changed": bool(pushed), "checksum": index.checksum, "images": images}
    if failures := [f"Image {name} was not pushed: {error}." for name, error in errors.items() if error]:
        raise Failure("\n".join([*sorted(failures), "Correct that, and run again to push the rest."]), **result)
    return result


def main() -> None:
    run_module(OPTIONS, push_bundle)


if __name__ == "__main__":
    main()
