"""Builds a bundle of the charts and images that releases need."""

from __future__ import annotations

DOCUMENTATION = r"""
module: bundle_build
short_description: Pack the charts and images of Helm releases for a site without a network
version_added: 1.1.0
description:
  - Writes a folder with each release's chart and its dependencies, the images that they need as one OCI layout, and an
    index of digests. It holds no values and no credentials, and needs no cluster.
  - An image that an argument, a variable or a ConfigMap names in full is included if its registry has it. So are each
    image's signatures and other referrers, and whatever a chart's schema refers to by URL.
  - Only what the folder lacks is downloaded, so a second build is C(ok) and a killed one resumes.
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.more
  - chartlayers.helm.options.kubectl
  - chartlayers.helm.options.crane
  - chartlayers.helm.options.registries
  - chartlayers.helm.options.assumed_cluster
attributes:
  check_mode:
    description: Reads the charts and the images' manifests, and writes nothing.
    support: full
options:
  lock:
    description: A lock file that pins each release's chart, as for M(chartlayers.helm.helm_install).
    type: raw
    version_added: 1.2.0
  dest:
    description: The bundle's folder on the target. Charts and layers that an earlier build left there are removed.
    type: str
    required: true
  releases:
    description:
      - Entries as for M(chartlayers.helm.helm_stack). Those that are absent or not enabled are left out.
      - A release may be listed several times, as with the layers of several sites.
    type: list
    elements: dict
    default: []
  defaults:
    description: Options for every entry, as for M(chartlayers.helm.helm_stack).
    type: dict
  extra_images:
    description: Further images, such as those that an operator chooses by itself.
    type: list
    elements: str
  platforms:
    description:
      - The platforms to include from an image that has several, such as V(linux/amd64). By default, all are included.
      - If platforms are left out, the image's tag gets another digest than it has at the source. An image that is named
        by its digest is always included whole.
    type: list
    elements: str
  base:
    description:
      - The folder of an earlier bundle, or a copy of its C(bundle.json). The image layers that the earlier bundle holds
        are left out of this bundle.
    type: str
  parallel:
    description: How many downloads run at once.
    type: int
    default: 4
  secret_values:
    description: Texts to mask in the result. The vault values that reach the task are added to them.
    type: list
    elements: str
seealso:
  - module: chartlayers.helm.bundle_push
"""

EXAMPLES = r"""
- name: Pack the shop
  chartlayers.helm.bundle_build:
    dest: "{{ playbook_dir }}/bundle"
    releases:
      - name: shop
        chart: "{{ playbook_dir }}/charts/shop"
        override_files: [site.yaml]
    platforms: [linux/amd64]
  register: bundle
"""

RETURN = r"""
path:
  description: The bundle's folder.
  type: str
  returned: success
checksum:
  description: The SHA-256 of C(bundle.json), which holds that of every other file.
  type: str
  returned: success
charts:
  description: The C(name), C(version), C(source), C(digest) and C(path) in the bundle of each chart.
  type: list
  elements: dict
  returned: success
images:
  description: The full C(name) and the C(digest) of each image, signature and other referrer.
  type: list
  elements: dict
  returned: success
size:
  description: The bytes that the images take in the bundle.
  type: int
  returned: success
"""

import re
from pathlib import Path
from typing import Any

from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.located import reader_of
from ..module_utils._ansible.nested import stack_entries
from ..module_utils._ansible.options import ASSUMED_CLUSTER, BINARY, CRANE, REGISTRIES, RUN, Spec
from ..module_utils._ansible.progress import Progress
from ..module_utils._ansible.requests import (
    absolute_path,
    assumed_cluster_flags,
    checked_parallel,
    registries_of,
    release_requests,
)
from ..module_utils._base.errors import Failure
from ..module_utils._bundle.build import Builder
from ..module_utils._bundle.contents import contents_of
from ..module_utils._bundle.crane import Crane
from ..module_utils._bundle.folder import BundleFolder
from ..module_utils._files.bundle_folder import read_index
from ..module_utils._model.bundle import INDEX, BundleIndex

OPTIONS: Spec = {
    "dest": {"type": "str", "required": True},
    "releases": {"type": "list", "elements": "dict", "default": []},
    "defaults": {"type": "dict"},
    "extra_images": {"type": "list", "elements": "str"},
    "platforms": {"type": "list", "elements": "str"},
    "base": {"type": "str"},
    "parallel": {"type": "int", "default": 4},
    "secret_values": RUN["secret_values"],
    **ASSUMED_CLUSTER,
    **BINARY,
    "lock": {"type": "raw"},
    "kubectl_path": {"type": "str"},
    "more_options": {"type": "dict"},
    **CRANE,
    **REGISTRIES,
}


def build_bundle(task: Task) -> dict[str, Any]:
    options, helm = task.options, task.helm
    if not options["dest"].strip():
        raise Failure("dest is empty. Name a folder for the bundle.")
    if malformed := [each for each in options["platforms"] or () if not re.fullmatch(r"\w+/\w+(/[\w.]+)?", each)]:
        raise Failure(f'platforms holds "{malformed[0]}". Write each like linux/amd64 or linux/arm/v7.')
    dest, parallel = absolute_path(options["dest"]), checked_parallel(options["parallel"])
    folder, progress = BundleFolder(dest), Progress(options, helm.runner)
    base = _base(task.input_path(options["base"]), folder) if options["base"] else None
    entries = stack_entries(options["releases"], options["defaults"] or {})
    # The same entries serve the site, where they name the bundle.
    requests = release_requests(
        [{**x, "bundle": None, "bundle_checksum": None} for x in entries],
        "default",
        None,
        options["secret_values"] or (),
        helm.files,
    )
    wanted = [(x, reader_of(entry, helm)) for x, entry in zip(requests, entries) if x.selected and x.present]
    if not (wanted or options["extra_images"]):
        raise Failure("There is nothing to bundle. Give releases that are enabled, or extra_images.")
    registries = [each.opened_by(helm.files.path) for each in registries_of(options)]
    for request, reader in wanted:
        registries += [each.opened_by(reader.files.path) for each in request.policy.images.registries]
    crane = Crane(helm.files.program(options["crane_path"]), registries, helm.runner)
    contents = contents_of(wanted, options["extra_images"] or (), assumed_cluster_flags(options), crane, task.warn)
    builder = Builder(folder, crane, options["platforms"] or (), parallel, progress.say, task.warn)
    index, changed, size = builder.build(contents, base, task.check_mode)
    return {
        "changed": changed,
        "path": str(dest),
        "checksum": index.checksum,
        "charts": [
            {key: getattr(x, key) for key in ("name", "version", "source", "digest", "path")} for x in index.charts
        ],
        "images": [{"name": str(each.name), "digest": each.digest} for each in index.images],
        "size": size,
    }


def _base(place: Path, folder: BundleFolder) -> BundleIndex:
    base = read_index(place)
    if folder.has(INDEX, base.checksum):
        raise Failure(
            "base is the bundle in dest, so the build would remove that bundle's layers. Choose another dest."
        )
    return base


def main() -> None:
    run_module(OPTIONS, build_bundle)


if __name__ == "__main__":
    main()
