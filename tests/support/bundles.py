"""A source registry with images, a site's registry, and the modules that carry them across.

Tests import it before pytest loads its fixtures, so: PYTEST_DONT_REWRITE
"""

import json
import random

import pytest

from tests.support.releases import SETTINGS
from tools import provision
from tools.images import Layout

PODS = """{{- range $name, $image := .Values.images }}
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  {{- if has $name (list "pre-install" "test") }}
  annotations: {helm.sh/hook: {{ $name }}}
  {{- end }}
template: {spec: {containers: [{name: main, image: {{ quote $image }}, args: {{ toJson $.Values.args }}}]}}
{{- end }}
"""


class Gap:
    def __init__(self, module, registry, make_chart, folder):
        self.module, self.source, self.site = module, registry(), registry()
        self.layout, self.bundle, self.prefix = (
            Layout(folder / "layout"),
            folder / "bundle",
            f"{self.site.address}/shop",
        )
        self.chart = make_chart({"templates/pods.yaml": PODS, "templates/settings.yaml": SETTINGS})
        self.base = self.layout.layer(random.Random(0).randbytes(5 * 2**20))
        module.env["PATH"] += f":{provision.crane().parent}"

    def publish(self, name, own="", architectures=None, registry=None):
        """Pushes an image of the shared base and a layer of its own, and returns its name."""
        registry = registry or self.source
        images = [
            self.layout.image([self.base, self.layout.layer(f"{name}{own}{each}".encode())], each)
            for each in architectures or ["amd64"]
        ]
        image = self.layout.platforms(images) if architectures else images[0]
        self.layout.push(image, f"{registry.address}/{name}", registry.crane_environment)
        return f"{registry.address}/{name}"

    def build(self, *images, check=False, fails=False, **options):
        return self.module("bundle_build", {"dest": self.bundle, "extra_images": images, **options}, check, fails=fails)

    def push(self, check=False, fails=False, **options):
        return self.module("bundle_push", {"src": self.bundle, "registry": self.prefix, **options}, check, fails=fails)

    def at_site(self, image):
        return f"{self.prefix}/{image.replace(':', '_', 1)}"

    def blob(self, descriptor, bundle=None):
        return (bundle or self.bundle) / "images/blobs/sha256" / descriptor["digest"].partition(":")[2]

    def index(self):
        return json.loads((self.bundle / "bundle.json").read_text())


@pytest.fixture
def gap(module, registry, make_chart, tmp_path):
    return Gap(module, registry, make_chart, tmp_path)
