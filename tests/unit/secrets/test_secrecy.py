"""Which values are masked, and which stay readable."""

import base64
import json

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrecy import MASK, masked, secrets_in
from ansible_collections.chartlayers.helm.plugins.module_utils._secrets.secrets import Secrets

SECRET_KEYS = """password masterPassword DB_PASS dbpass passwd pwd apiKey apikey licenseKey tls.key secretKey key token
    client_secret credentials .dockerconfigjson auth Authorization salt"""
PLAIN_KEYS = """user image keycloak passive bypass author secretName existingSecret imagePullSecrets passwordFile
    topologyKey secretKeyRef"""


@pytest.mark.parametrize("key", SECRET_KEYS.split())
def test_a_key_that_looks_secret_is_masked(key):
    assert masked({key: "hunter22"}) == {key: MASK}
    assert list(secrets_in({key: "hunter22"})) == ["hunter22"]


@pytest.mark.parametrize(
    "values",
    [
        *({key: "readable"} for key in PLAIN_KEYS.split()),
        {"password": "", "token": None, "createSecret": True},
        {"auth": {"user": "app"}},
        {"tolerations": [{"key": "gpu", "operator": "Exists"}]},
        {"image": "registry.example:5000/external-secrets:v1"},
    ],
    ids=str,
)
def test_what_holds_no_secret_stays_readable(values):
    assert masked(values) == values
    assert list(secrets_in(values)) == []


@pytest.mark.parametrize(
    "make",
    [
        lambda secret: {"secrets": [{"name": "db", "data": {"anything": secret}}]},
        lambda secret: {"env": [{"name": "DB_PASSWORD", "value": secret}]},
        lambda secret: {"url": f"amqp://app:{secret}@queue/"},
        lambda secret: {"args": [f"--token={secret}"]},
        lambda secret: {"config": f"user: app\npassword: {secret}\n"},
    ],
)
def test_a_secret_is_found_by_its_surroundings(make):
    assert masked(make("hunter22")) == make(MASK)


def test_a_private_key_is_masked_under_any_name():
    assert masked({"pem": "-----BEGIN EC PRIVATE KEY-----\nabc"}) == {"pem": MASK}


def test_masking_also_removes_a_secret_that_was_quoted_encoded_or_cut_into_lines():
    secret = 'first "line" of the secret\nsecond line of the secret'
    spellings = [secret, json.dumps(secret)[1:-1], base64.b64encode(secret.encode()).decode(), secret.splitlines()[1]]
    assert Secrets([secret, "1"]).mask_text(" 1 ".join(spellings)) == " 1 ".join([MASK] * 4)
