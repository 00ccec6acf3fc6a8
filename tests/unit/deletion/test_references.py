"""What an object cannot do without is found by the names of its fields."""

import pytest
import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._deletion.references import references


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("volumes: [{persistentVolumeClaim: {claimName: a}}]", "PersistentVolumeClaim shop/a"),
        ("volumes: [{name: b, secret: {secretName: a}}]", "Secret shop/a"),
        ("volumes: [{projected: {sources: [{configMap: {name: a}}]}}]", "ConfigMap shop/a"),
        ("env: [{name: b, valueFrom: {secretKeyRef: {name: a, key: c}}}]", "Secret shop/a"),
        ("imagePullSecrets: [{name: a}]", "Secret shop/a"),
        ("serviceAccountName: a", "ServiceAccount shop/a"),
        ("volumeName: a", "PersistentVolume a"),
        ("auth: {existingSecret: a}", "Secret shop/a"),
        ("rootPasswordSecretKeyRef: {name: a, namespace: db}", "Secret db/a"),
        ("volumes: [{secret: {secretName: a, optional: true}}]", ""),
        ("envFrom: [{configMapRef: {name: a, optional: true}}]", ""),
        ("template: {metadata: {annotations: {checksum/secret: a}}}", ""),
        ("env: [{name: secret, value: a}]", ""),
    ],
)
def test_reference(spec, expected):
    assert " ".join(map(str, references({"spec": yaml.safe_load(spec)}, "shop"))) == expected
