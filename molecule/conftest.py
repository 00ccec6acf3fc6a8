"""What the scenarios' checks share. They ask the API server from the target, through testinfra."""

import json
import os

import pytest


class Api:
    def __init__(self, host, kubeconfig, namespace):
        self.host, self.kubeconfig, self.namespace = host, kubeconfig, namespace

    def get(self, *which):
        """One object or None, or for a kind alone its list."""
        return json.loads(self._kubectl("get", *which, "--ignore-not-found", "--output=json") or "null")

    def last_line(self, pod):
        return self._kubectl("logs", pod, "--tail=1")

    def _kubectl(self, *arguments):
        words = [os.environ["SCENARIO_KUBECTL"], *arguments]
        words += ["--kubeconfig", self.kubeconfig, "--namespace", self.namespace]
        words += ["--cache-dir", f"{os.environ['SCENARIO_FOLDER']}/kubectl-cache"]
        return self.host.check_output(" ".join(["%s"] * len(words)), *words)

    def values(self, name="shop"):
        """As the chart saw them."""
        return json.loads(self.get("configmap", name)["data"]["values"])

    def history(self):
        """For each release, the status of each revision."""
        records = (self.get("secrets", "--selector=owner=helm") or {"items": []})["items"]
        history = {}
        for labels in sorted((each["metadata"]["labels"] for each in records), key=lambda each: int(each["version"])):
            history.setdefault(labels["name"], []).append(labels["status"])
        return history


@pytest.fixture
def api_at(host):
    def connect(kubeconfig=None, namespace=None):
        return Api(host, kubeconfig or os.environ["SCENARIO_KUBECONFIG"], namespace or os.environ["SCENARIO_NAMESPACE"])

    return connect


@pytest.fixture
def api(api_at):
    return api_at()


@pytest.fixture
def folder():
    """app_data_path"""
    return os.environ["SCENARIO_FOLDER"]
