"""Building a bundle and pushing it, with real registries."""

import hashlib
import json
import shutil

import pytest

from tests.support.releases import eventually, kill, warnings
from tests.support.sites import tree, write
from tools import provision

pytest_plugins = ["tests.support.bundles"]
pytestmark = pytest.mark.helm(3)


def test_images_cross_with_their_digests_and_a_shared_layer_moves_once(gap, registry):
    secure, site = registry(secure=True), registry(secure=True)
    images = [gap.publish("web:1"), gap.publish("db:1", architectures=["amd64", "arm64"])]
    images += [gap.publish("web:1", own="another", registry=secure)]
    digests = [each.crane("digest", image) for each, image in zip((gap.source, gap.source, secure), images)]
    login = {"registries": [{"host": secure.address, **secure.access}]}
    assert (gap.build(*images, **login, check=True)["changed"], gap.bundle.exists()) == (True, False)
    assert (
        "UNAUTHORIZED"
        in gap.build(*images, registries=[{"host": secure.address, "ca_file": secure.ca_file}], fails=True)["msg"]
    )
    built = gap.build(*images, **login)
    assert built["checksum"] == f"sha256:{hashlib.sha256((gap.bundle / 'bundle.json').read_bytes()).hexdigest()}"
    assert len([x for each in (gap.source, secure) for x in each.requests(rf"GET \S*/blobs/{gap.base['digest']}")]) == 1
    assert not gap.build(*images, **login)["changed"]
    assert not any(b"s3same" in content for content in tree(gap.bundle).values())
    gap.site.crane("push", "--index", gap.bundle / "images", f"{gap.site.address}/read-by-another-tool")

    gap.prefix, options = site.address, {**site.access, "checksum": built["checksum"]}
    assert "UNAUTHORIZED" in gap.push(**{**options, "password": "wrong"}, fails=True)["msg"]
    assert (gap.push(**options, check=True)["changed"], site.requests("PUT ")) == (True, [])
    pushed = gap.push(**options)
    assert {each["target"] for each in pushed["images"] if each["pushed"]} == set(map(gap.at_site, images))
    assert [site.crane("digest", gap.at_site(each)) for each in images] == digests
    assert len(site.requests(rf"PUT \S*{gap.base['digest'][7:]}")) == 1
    assert not gap.push(**options)["changed"]
    assert "s3same" not in json.dumps([built, pushed["images"]])


def test_platforms_narrow_a_tag_but_not_a_digest(gap):
    image = gap.publish("web:1", architectures=["amd64", "arm64", "s390x"])
    whole, amd64 = gap.source.crane("digest", image), gap.source.crane("digest", image, "--platform=linux/amd64")
    refused = gap.build(image, gap.publish("plain:1"), platforms=["linux/riscv64"], fails=True)
    assert refused["msg"].count("none of the platforms") == 2
    gap.build(image, f"{image}@{whole}", platforms=["linux/amd64"])
    gap.push()
    assert [gap.site.crane("digest", gap.at_site(each)) for each in (image, f"{image}@{whole}")] == [amd64, whole]
    several = gap.build(image, platforms=["linux/amd64", "linux/arm64/v8", "linux/riscv64"])
    assert "does not exist for linux/riscv64," in warnings(several)
    assert "moves from" in warnings(gap.push())
    listed = json.loads(gap.site.crane("manifest", gap.at_site(image)))["manifests"]
    assert [each["platform"]["architecture"] for each in listed] == ["amd64", "arm64"]
    assert not any(content.endswith(b"s390x") for content in tree(gap.bundle).values())


def test_platforms_reach_into_nested_lists_and_keep_what_names_none(gap):
    layout = gap.layout
    amd64, arm64, s390x = (layout.image([layout.layer(x.encode())], x) for x in ("amd64", "arm64", "s390x"))
    unnamed = [{key: each[key] for key in each.keys() - {"platform"}} for each in (amd64, s390x)]
    notes, unknown = layout.artifact("notes"), {"platform": {"os": "unknown", "architecture": "unknown"}}
    attestations = [
        {**layout.artifact(x["digest"]), **unknown, "annotations": {"vnd.docker.reference.digest": x["digest"]}}
        for x in (amd64, s390x)
    ]
    cases = {
        "plain": (amd64, [amd64]),
        "unnamed": (layout.platforms([*unnamed, notes]), [amd64, notes]),
        "nested": (
            layout.platforms([layout.platforms([amd64, s390x]), layout.platforms([s390x]), arm64]),
            [amd64, arm64],
        ),
        "attested": (layout.platforms([amd64, s390x, *attestations]), [amd64, attestations[0]]),
    }
    for name, (image, _) in cases.items():
        layout.push(image, f"{gap.source.address}/{name}:1")
    gap.build(*(f"{gap.source.address}/{name}:1" for name in cases), platforms=["linux/amd64/v2", "linux/arm64"])
    gap.push()

    def images_under(reference):
        listed = json.loads(gap.site.crane("manifest", reference)).get("manifests")
        if listed is None:
            return [gap.site.crane("digest", reference)]
        return [image for each in listed for image in images_under(f"{reference.partition('@')[0]}@{each['digest']}")]

    for name, (_, kept) in cases.items():
        assert images_under(gap.at_site(f"{gap.source.address}/{name}:1")) == [each["digest"] for each in kept], name


def test_delta_carries_only_new_layers_and_needs_its_base_at_the_site(gap, tmp_path):
    images = [gap.publish("web:1"), gap.publish("db:1")]
    first = gap.build(*images)
    assert (
        "base is the bundle in dest"
        in gap.build(*images, base=shutil.copy(gap.bundle / "bundle.json", tmp_path), fails=True)["msg"]
    )
    images = [gap.publish("web:1", own="changed"), gap.publish("new:1")]
    delta = gap.build(*images, dest=tmp_path / "delta", base=shutil.copy(gap.bundle / "bundle.json", tmp_path))
    assert delta["size"] < 10_000 < first["size"]
    assert first["checksum"] in gap.push(src=delta["path"], fails=True)["msg"]
    assert gap.site.requests("P") == []
    gap.push()
    gap.push(src=delta["path"])
    for image in images:
        assert gap.site.crane("digest", gap.at_site(image)) == gap.source.crane("digest", image)
        gap.site.crane("pull", "--format=oci", gap.at_site(image), tmp_path / "pulled")


def test_bundle_that_is_not_whole_is_refused_before_any_push_and_a_build_mends_it(gap, tmp_path):
    image = gap.publish("web:1")
    checksum = gap.build(image, releases=[{"name": "app", "chart": gap.chart}])["checksum"]
    blob, index, (chart,) = gap.blob(gap.base), gap.bundle / "bundle.json", (gap.bundle / "charts").iterdir()
    outside = shutil.copy(blob, tmp_path / "outside")

    def link(file):
        file.unlink()
        file.symlink_to(outside)

    harms = [
        (blob, lambda file: file.write_bytes(file.read_bytes()[:-1] + b"x"), "is damaged"),
        (blob, lambda file: file.unlink(), "is missing"),
        (blob, link, "is behind a link"),
        (chart, lambda file: file.write_bytes(b""), "is damaged"),
        (gap.bundle / "images" / "index.json", lambda file: file.write_text("{}"), "is damaged"),
    ]
    for file, harm, problem in harms:
        harm(file)
        assert f'"{file}" {problem}' in gap.push(fails=True)["msg"]
        mended = gap.build(image, releases=[{"name": "app", "chart": gap.chart}])
        assert (mended["changed"], mended["checksum"]) == (True, checksum)
    assert "another bundle" in gap.push(checksum="sha256:" + "0" * 64, fails=True)["msg"]
    text = index.read_text()
    for edited in (text.replace(gap.base["digest"], "sha256:../../../outside"), text.replace("\n", "\r\n"), "[]"):
        index.write_bytes(edited.encode())
        assert f'"{index}" is damaged' in gap.push(fails=True)["msg"]
    index.write_text(text.replace('"format": 1', '"format": 2'))
    assert "Install the newer" in gap.push(fails=True)["msg"]
    assert gap.site.requests("P") == []


def test_killed_build_resumes_and_leaves_other_files_alone(gap, tmp_path):
    write(tmp_path / "other" / "charts" / "mine.txt", "mine")
    assert "but no bundle" in gap.build("a.b/c", dest=tmp_path / "other", fails=True)["msg"]
    images, signature = [gap.publish("web:1"), gap.publish("db:1")], write(gap.bundle / "bundle.json.sig", "mine")
    # This crane stalls once the largest layer, which comes first, has arrived.
    stall = f'if [ "$1" = blob ] && [ -f {gap.blob(gap.base)} ]; then echo part; touch "$0.stalled"; exec sleep 600; fi'
    crane = write(tmp_path / "crane", f'#!/bin/sh\n{stall}\nexec {provision.crane()} "$@"\n')
    crane.chmod(0o700)
    process = gap.module.start(
        "bundle_build", {"dest": gap.bundle, "extra_images": images, "crane_path": crane, "parallel": 1}
    )
    eventually(crane.with_suffix(".stalled").exists)
    kill(process.pid)
    assert "whose build has finished" in gap.push(fails=True)["msg"]
    gap.build(*images)
    assert len(gap.source.requests(rf"GET \S*/blobs/{gap.base['digest']}")) == 1
    assert len(gap.source.requests("GET .*/manifests/")) == len(images)
    gap.push()
    assert sorted(each.name for each in gap.bundle.iterdir()) == ["bundle.json", signature.name, "charts", "images"]


@pytest.mark.parametrize("links", [True, False], ids=["linked", "link-refused"])
def test_no_part_of_an_image_lands_in_a_repository_whose_images_lack_it(gap, tmp_path, links):
    images = [gap.publish("private:1"), gap.publish("public:1")]
    refusing = write(tmp_path / "crane", f'#!/bin/sh\n[ "$1" != copy ] && exec {provision.crane()} "$@"\n')
    refusing.chmod(0o700)
    options = {} if links else {"crane_path": refusing}
    gap.build(*images)
    gap.push(**options)
    images.append(gap.publish("later:1"))
    delta = gap.build(*images, dest=tmp_path / "delta", base=shutil.copy(gap.bundle / "bundle.json", tmp_path))
    gap.push(src=delta["path"], **options)

    listed = json.loads((tmp_path / "delta/bundle.json").read_text())["images"]
    everything = {digest for image in listed for digest in image["blobs"]}
    for image in listed:
        repository = gap.at_site(image["name"]).removesuffix(":1").partition("/")[2]
        folder = next(gap.site.folder.rglob(f"repositories/{repository}"))
        assert {f"sha256:{link.parent.name}" for link in folder.rglob("link")} & everything == set(image["blobs"])
    assert len(gap.site.requests(rf"PUT \S*{gap.base['digest'][7:]}")) == (1 if links else 3)
