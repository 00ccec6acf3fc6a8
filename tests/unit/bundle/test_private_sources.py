"""A bundle is carried around, so its index must hold no token."""

import pytest

from tools import provision

TOKEN = "t0ken-in-the-path"


@pytest.mark.helm(4)
def test_a_token_in_a_repositorys_path_is_not_in_the_bundle_and_the_site_still_finds_the_chart(
    module, make_chart, chart_repository, tmp_path
):
    repository = chart_repository()
    repository.publish(make_chart({}))
    (repository.folder / TOKEN).symlink_to(".")
    release = {"name": "app", "chart": "app", "repo_url": f"{repository.url}/{TOKEN}"}
    options = {"dest": tmp_path / "bundle", "releases": [release], "secret_values": [TOKEN]}
    module("bundle_build", {**options, "crane_path": provision.crane()})
    repository.stop()
    assert f'"{repository.url}/*/app"' in (tmp_path / "bundle/bundle.json").read_text()
    at_site = {**release, "repo_url": f"{repository.url}/newer-token", "bundle": tmp_path / "bundle"}
    assert module("render_info", {"releases": [at_site]})["releases"][0]["chart_version"] == "1.0.0"
