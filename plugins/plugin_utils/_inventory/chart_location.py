"""Says where a chart with a bare name comes from: the uploaded charts, a repository or a bundle."""

from __future__ import annotations

from ...module_utils._ansible.controller import with_notes
from .application import Application
from .configuration import Options


def located(application: Application, release: Options) -> Options:
    """A chart with a bare name is looked for among the uploaded ones first. Only the module can see those."""
    name, merged = str(release.get("chart") or ""), {**application.shared, **release}
    if not name or "/" in name or merged.get("repo_url") or merged.get("chart_tree"):
        return release
    # Even to remove a release: only the chart can tell which releases ONAP's plugin made beside it.
    if application.is_deployed(release):
        tree: str | None = application.charts_folder
    else:
        tree = application.variables.text("app_helm_charts_infra_directory")
    otherwise = _other_source(application, release, name)
    in_tree = {**release, "chart_tree": tree}
    return with_notes(in_tree, unless_uploaded=otherwise) if tree and otherwise else in_tree


def _other_source(application: Application, release: Options, name: str) -> Options | str | None:
    """Return the options for a chart that is not among the uploaded ones, or the message that refuses it."""
    text = application.variables.text
    if text("helm_repository_url"):
        return {"chart_tree": None, "repo_url": text("helm_repository_url")}
    if text("helm_repository_name") not in (None, "local"):
        # Helm has stored that repository's login, so a stack's default one is not meant for it.
        login = {option: release.get(option) for option in ("repo_username", "repo_password")}
        return {"chart_tree": None, "chart": f"{text('helm_repository_name')}/{name}", **login}
    if {**application.shared, **release}.get("bundle") and "application_bundling" not in application.variables.raw:
        return {"chart_tree": None}
    if not application.is_deployed(release):
        return None
    return (
        f'No chart named "{name}" is in {application.charts_folder} on the target. Put it in '
        f'"{text("app_helm_charts_install_directory")}" on the controller (app_helm_charts_install_directory), '
        "or set app_helm_chart_name, app_helm_chart or helm_repository_url."
    )
