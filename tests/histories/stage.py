"""What the steps of one history act on, and with."""

from __future__ import annotations

import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tests.support.sops import Sops
from tools import isolation, pairings

from . import conductor, product
from .api import Api
from .arguments import Target
from .history import CONFIG, DATABASE, KINDS, LEASE, SERVICE, VOLUME, WORKLOAD, History, Item
from .ledger import Ledger
from .plain import PlainHelm
from .side import Side


@dataclass(frozen=True)
class Stage:
    ours: Side
    twin: Side
    helm: PlainHelm  # It acts on our side.
    twin_helm: PlainHelm
    pairing: pairings.Pairing
    target: Target
    programs: Path  # The conductor's folder, whose script the collection takes for Helm.
    environment: Mapping[str, str]  # The collection's.
    ledger: Ledger


def set_stage(history: History, api: Api, kubeconfig: Path, folder: Path, ledger: Ledger) -> Stage:
    pairing = next(each for each in pairings.selected() if each.major == history.helm)
    # A short-lived Go program is cheapest with one thread and no garbage collection.
    plain = {**isolation.environment(folder, pairing.helm, kubeconfig), "GOGC": "off", "GOMAXPROCS": "1"}
    token, kinds = secrets.token_hex(4), _kinds(history)
    ours, twin = Side(api, f"ours{token}", kinds | {CONFIG, LEASE, SERVICE}), Side(api, f"twin{token}", kinds)
    programs, sops = folder / "programs", Sops(folder)
    conductor.install(pairing.helm, programs)
    post_renderer = _install_post_renderer(Path(plain["HELM_DATA_HOME"]) / "plugins" / "mark", history.helm)
    target = Target(ours.prefix, folder, post_renderer, sops.encrypt, str(sops.path), not product.protects_by_default())
    environment = {**plain, **sops.key, "PATH": f"{programs}{os.pathsep}{plain['PATH']}"}
    helms = (PlainHelm(side, history.helm, plain, folder) for side in (ours, twin))
    return Stage(ours, twin, next(helms), next(helms), pairing, target, programs, environment, ledger)


def _kinds(history: History) -> set[str]:
    releases = [release for step in history.steps for release in step.releases]
    kinds = {KINDS[Item.parse(text).kind] for release in releases for text in (*release.objects, *release.dormant)}
    kinds |= {KINDS[step.target.split("/")[1]] for step in history.steps if step.target}
    if any(release.fails == "wait" for release in releases):
        kinds.add(WORKLOAD)
    return kinds | {VOLUME} if DATABASE in kinds else kinds


def _install_post_renderer(folder: Path, helm: int) -> str:
    """Returns the option's value: a program for Helm 3, and a plugin's name for Helm 4."""
    folder.mkdir(parents=True)
    program = folder / "run"
    program.write_text("#!/bin/sh\nexec sed s/without-post-renderer/with-post-renderer/\n")
    program.chmod(0o700)
    if helm == 3:
        return str(program)
    facts = {"apiVersion": "v1", "type": "postrenderer/v1", "name": folder.name, "version": "1.0.0"}
    runtime = {"runtime": "subprocess", "runtimeConfig": {"platformCommand": [{"command": str(program)}]}}
    (folder / "plugin.yaml").write_text(json.dumps({**facts, **runtime}))
    return folder.name
