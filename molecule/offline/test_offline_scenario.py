import json
import os

SOURCES = json.loads(os.environ["SCENARIO_SOURCES"])


def test_pods_and_the_hook_ran_the_sources_images_from_the_sites_registry(api):
    ran = {}
    for pod in api.get("pods")["items"]:
        (container,) = pod["status"]["containerStatuses"]
        state = "ready" if container["ready"] else pod["status"]["phase"]
        ran[pod["metadata"]["labels"].get("app", "hook")] = (state, container["imageID"])
    at_site = {
        name: f"{SOURCES['site']}/island/{image.replace(':', '_', 1).removesuffix(':1')}@{SOURCES['digests'][name]}"
        for name, image in SOURCES["images"].items()
    }
    expected = {"db": ("ready", at_site["open"]), "web": ("ready", at_site["private"])}
    assert ran == {**expected, "hook": ("Succeeded", at_site["private"])}


def test_the_second_run_made_no_revision(api):
    assert api.history() == {"db": ["deployed"], "web": ["deployed"]}
