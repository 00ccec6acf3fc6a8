"""The images_info module."""

from __future__ import annotations

DOCUMENTATION = r"""
module: images_info
short_description: List the container images that a chart needs
version_added: 1.0.0
description:
  - Renders the chart under the given layers and lists its images, for mirroring. It needs no cluster.
  - Hooks, tests, init and ephemeral containers and image volumes count, and so does what only an upgrade renders.
  - In a custom resource, pod templates count, and fields named C(image), C(imageName) or like C(sidecarImage).
  - If an argument, a variable or any other string looks like an image, it is returned in a separate list. An image
    whose name is built into an operator is not found.
extends_documentation_fragment:
  - chartlayers.helm.options
  - chartlayers.helm.options.sources
  - chartlayers.helm.options.patches
  - chartlayers.helm.options.kubectl
  - chartlayers.helm.options.assumed_cluster
options:
  lock:
    description: A lock file that pins the chart of the release O(name), as for M(chartlayers.helm.helm_install).
    type: raw
    version_added: 1.2.0
  split:
    description:
      - Render an umbrella chart subchart by subchart, as M(chartlayers.helm.helm_install) does with C(split).
      - On a large umbrella this is much faster, because Helm is never given the whole tree.
    type: bool
    default: false
  name:
    description: The release's name, as the templates see it.
    type: str
    default: release-name
  namespace:
    description: The release's namespace, as the templates see it.
    type: str
    default: default
"""

EXAMPLES = r"""
- name: List the images of the shop
  chartlayers.helm.images_info:
    chart: shop
    chart_tree: "{{ app_data_path }}/helm_charts"
    override_files:
      - "{{ app_data_path }}/site.yaml"
    split: true
  register: shop

- name: Write them down for the mirror
  ansible.builtin.copy:
    content: "{{ shop.images | join('\n') }}\n"
    dest: "{{ app_data_path }}/images.txt"
    mode: "0644"
"""

RETURN = r"""
images:
  description: The images as the chart writes them, sorted, each once.
  type: list
  elements: str
  returned: success
  sample: ["busybox:1.37.0", "registry.example.com/shop/web:2.1"]
lookalikes:
  description: The other texts that look like the name of an image, sorted, each once. No registry is asked about them.
  type: list
  elements: str
  returned: success
  version_added: 1.2.0
  sample: ["quay.io/prometheus-operator/prometheus-config-reloader:v0.85.0"]
"""

from typing import Any

from ..module_utils._ansible.entry import Task, run_module
from ..module_utils._ansible.options import ASSUMED_CLUSTER, BINARY, PATCHES, SOURCES
from ..module_utils._ansible.requests import assumed_cluster_flags, sources_of
from ..module_utils._images.images import images_of, rendered_objects
from ..module_utils._images.lookalikes import lookalikes
from ..module_utils._model.images import ImageName
from ..module_utils._model.record import Key
from ..module_utils._secrets.given import given_secrets
from ..module_utils._sources.inputs import read_inputs

OPTIONS = {
    **BINARY,
    "lock": {"type": "raw"},
    **SOURCES,
    **PATCHES,
    "kubectl_path": {"type": "str"},
    "split": {"type": "bool", "default": False},
    "name": {"type": "str", "default": "release-name"},
    "namespace": {"type": "str", "default": "default"},
    **ASSUMED_CLUSTER,
}


def images_info(task: Task) -> dict[str, Any]:
    options = task.options
    inputs, key = read_inputs(sources_of(options), task.helm), Key(options["namespace"], options["name"])
    objects = rendered_objects(inputs, key, options["split"], assumed_cluster_flags(options), task.helm, task.warn)
    images = {image for item in objects for image in images_of(item, doubtful=True)}
    names = {name.pulled for name in map(ImageName.parse, images) if name}
    others = lookalikes(objects, lambda name: name.pulled in names, ()).keys() - images
    mask = given_secrets(inputs.values).mask_text
    return {"changed": False, "images": sorted(images), "lookalikes": sorted(set(map(mask, others)))}


def main() -> None:
    run_module(OPTIONS, images_info)


if __name__ == "__main__":
    main()
