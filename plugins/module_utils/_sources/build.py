"""Gives a chart in a source tree its dependencies, in memory: what "helm dependency update" does with a server."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from .._base.errors import Failure, gather
from .._base.yaml.reader import read_document
from .._base.yaml.writer import write_document
from .._files.chart_tree import Source, find_charts
from .._helm.client import Helm
from .._model.chart import Chart
from .._model.dependencies import range_of, satisfies
from .._model.lock import LockRefusal
from .._model.manifest import dig
from .._model.request import ChartSource, RepositoryAccess
from .._model.urls import host_of, is_url
from .._model.versions import in_range, is_range, parse_version
from .load import MAX_BYTES, MAX_NESTING, free_folder, load_chart
from .remote import pulled_chart

Dependency = Mapping[str, Any]
Fetch = Callable[[ChartSource], Chart]

_LOCAL = ("@", "alias:", "file://")


def build_chart(
    tree: str,
    name: str,
    version: str | None,
    helm: Helm,
    source: ChartSource | None = None,
    fetch: Fetch | None = None,
) -> Chart:
    """Every chart that needs the same source shares one `Chart`. One that needs nothing stays as it was loaded.

    The access and the lock of `source` serve remote dependencies. Its login is meant for the host of its repo_url.
    """
    tree = os.path.abspath(tree)
    if not os.path.exists(tree):
        raise Failure(f'The tree of charts "{tree}" does not exist on the target. Correct the path.')
    builder = _Builder(tree, source or ChartSource(name), fetch or partial(pulled_chart, helm=helm), helm)
    return builder.top(name, version or "")


def named_chart(name: str) -> Chart:
    """Returns a chart that has only a name, to stand in for one that is not downloaded."""
    return Chart({"Chart.yaml": write_document({"name": name}).encode()})


def build_like(built: Chart, tree: str, name: str, version: str | None, helm: Helm) -> Chart:
    """Builds the chart with no server. A dependency that would be downloaded is the one that `built` has."""
    return _OfflineBuilder(os.path.abspath(tree), built, helm).top(name, version or "")


class _Builder:
    def __init__(self, tree: str, source: ChartSource, fetch: Fetch, helm: Helm) -> None:
        self._tree, self._source, self._fetch, self._helm = tree, source, fetch, helm
        self._sources, self._problems = helm.once(("charts", tree), partial(find_charts, tree))
        # A chart that needs no download is the same for all releases. The others depend on the release's lock.
        self._shared: dict[str, Chart] = helm.once(("built", tree), dict)
        self._own: dict[str, Chart | Failure] = {}
        self._downloads = 0  # grows whenever a chart takes in a download, however indirectly

    def top(self, name: str, wanted: str) -> Chart:
        source = _best((each for each in self._sources if not each.vendored), name, wanted, self._tree)
        if not source:
            raise Failure(
                f'There is no chart "{f"{name} {wanted}".strip()}" in {self._tree}. {self._offer(name)} '
                "Give the name and version that its Chart.yaml has."
            )
        chart = self._build(source.path, ())
        if _size(chart, {}) > MAX_BYTES:
            raise Failure(
                f'With its dependencies, chart "{name}" holds more than the limit of {MAX_BYTES >> 20} MiB. '
                "List what Helm does not need in .helmignore files, or nest fewer charts."
            )
        return chart

    def _offer(self, name: str) -> str:
        offered = [each for each in self._sources if not each.vendored]
        near = sorted({f"{each.name} {each.version}" for each in offered if each.name == name})
        names = near or sorted({each.name for each in offered})
        listing = ", ".join(names[:20]) + (", ..." if names[20:] else "")
        return " ".join([f"The tree holds {listing or 'no chart'}.", *self._problems[:5]])

    def _build(self, path: str, above: tuple[str, ...]) -> Chart:
        path = os.path.realpath(path)
        if path in above:
            circle = " -> ".join((*above[above.index(path) :], path))
            raise Failure(f"Charts depend on each other in a circle: {circle}. Remove one of these dependencies.")
        if len(above) > MAX_NESTING:
            raise Failure(f'"{above[0]}" nests subcharts past the limit of {MAX_NESTING}. Flatten it.')
        if path in self._shared:
            return self._shared[path]
        if path not in self._own:
            before = self._downloads
            try:
                built = self._complete(
                    self._helm.once(("chart", path), partial(load_chart, path)), path, (*above, path)
                )
                if self._downloads == before:
                    return self._shared.setdefault(path, built)
                self._own[path] = built
            except Failure as failure:
                self._own[path] = failure
        self._downloads += 1
        result = self._own[path]
        if isinstance(result, Failure):
            raise result
        return result

    def _complete(self, chart: Chart, path: str, above: tuple[str, ...]) -> Chart:
        own = {folder for folder in chart.subcharts if os.path.isdir(os.path.join(path, "charts", folder))}
        subcharts = dict(chart.subcharts)
        for folder in sorted(own):
            subcharts[folder] = self._complete(subcharts[folder], os.path.join(path, "charts", folder), above)
        # Neither a folder that the author put under charts/ nor the inside of an archive is a leftover of a build.
        settled = {each.name for folder, each in subcharts.items() if folder in own or not os.path.isdir(path)}
        entries = [entry for entry in chart.dependencies if str(entry.get("name")) not in settled]
        needed = gather(partial(self._resolve, chart, entry, path, above) for entry in entries)
        names = {each.name for each in needed}
        subcharts = {folder: each for folder, each in subcharts.items() if each.name not in names or each in needed}
        for each in needed:
            if each not in subcharts.values():
                subcharts[free_folder(each, subcharts)] = each
        return chart if subcharts == chart.subcharts else Chart(chart.files, subcharts)

    def _resolve(self, chart: Chart, entry: Dependency, path: str, above: tuple[str, ...]) -> Chart:
        name, wanted, repository = str(entry.get("name")), range_of(entry), str(entry.get("repository") or "")
        need = f'Chart "{chart.name}" needs {f"{name} {wanted}".strip()}'
        if wanted and not is_range(wanted):
            raise Failure(f"{need}, which is not a version range. Correct its dependencies in {path}.")
        packed = next(
            (
                each
                for each in chart.subcharts.values()
                if satisfies(each, entry) or (each.name == name and not (wanted and repository))
            ),
            None,
        )
        source = self._locate(chart, entry, path, above[0], packed is not None)
        if source is None:
            if packed:
                return packed
            self._downloads += 1
            return self._download(chart, entry, need)
        built = self._build(source, above)
        if built.name != name or (wanted and not in_range(built.version, wanted)):
            raise Failure(f"{need}, but {source} is {built.name} {built.version}. Correct one of the two.")
        return packed if packed and packed.digest == built.digest else built

    def _locate(self, chart: Chart, entry: Dependency, path: str, top: str, is_packed: bool) -> str | None:
        """A local source beats its packed copy under charts/, or an edit would never be deployed."""
        name, repository = str(entry.get("name")), str(entry.get("repository") or "")
        if repository.startswith("file://"):
            target = self._helm.files.path(os.path.normpath(os.path.join(path, repository.removeprefix("file://"))))
            if os.path.exists(target):
                return target
        sources = self._sources
        if is_packed:
            local = repository.startswith(_LOCAL)
            sources = [each for each in sources if local and each.is_folder and not each.vendored]
        elif is_url(repository) and not repository.startswith(_LOCAL):
            sources = [each for each in sources if not _is_download_of_another(each, top)]
        source = _best(sources, name, _locked(chart, entry), path) or _best(sources, name, range_of(entry), path)
        return source.path if source else None

    def _download(self, chart: Chart, entry: Dependency, need: str) -> Chart:
        name, repository = str(entry.get("name")), str(entry.get("repository") or "")
        advice = (
            f"{self._offer(name)} Put that chart, as a folder or a .tgz archive, anywhere under {self._tree} "
            "except in the charts/ of another chart."
        )
        if not repository or repository.startswith("file://"):
            raise Failure(f"{need}, which is missing. {advice}")
        alias = repository.removeprefix("@").removeprefix("alias:")
        reference, url = (name, repository) if alias == repository else (f"{alias}/{name}", None)
        wanted = _locked(chart, entry) or None
        remote = replace(self._source, reference=reference, version=wanted, repo_url=url, tree=None, is_dependency=True)
        causes = []
        for access in self._ways_to(url):
            try:
                return self._fetch(replace(remote, access=access))
            except LockRefusal as refusal:
                raise Failure(f"{need}. {refusal}") from None
            except Failure as failure:
                causes.append(" ".join(str(failure).splitlines()[:-1] or [str(failure)]).rstrip("."))
        raise Failure(f"{need}. {causes[0]}. {advice}")

    def _ways_to(self, url: str | None) -> Iterable[RepositoryAccess]:
        """The task's certificates suit one server, so another dependency may be reached only without them."""
        given = self._source.access
        files = RepositoryAccess(flags=tuple(each for each in given.flags if each[0].endswith("-config")))
        own = replace(given, flags=files.flags)
        trusted = url and host_of(url) == host_of(self._source.repo_url)
        return dict.fromkeys((own if trusted else replace(own, username=None, password=None), files))


class _OfflineBuilder(_Builder):
    def __init__(self, tree: str, built: Chart, helm: Helm) -> None:
        super().__init__(tree, ChartSource(None), lambda remote: named_chart(remote.chart_name), helm)
        self._family = list(built.family())

    def _download(self, chart: Chart, entry: Dependency, need: str) -> Chart:
        namesakes = [each for each in self._family if each.name == chart.name]
        for parent in sorted(namesakes, key=lambda each: each.version != chart.version):
            for subchart in parent.subcharts.values():
                if satisfies(subchart, entry):
                    return subchart
        # The built chart lacks the dependency. A chart that has only its name shows that the two differ in it.
        return named_chart(str(entry.get("name")))


def _is_download_of_another(source: Source, top: str) -> bool:
    """What "helm dependency update" fetched for one chart must not replace another chart's repository or pin."""
    folder = os.path.realpath(os.path.dirname(source.path))
    return source.vendored and not source.is_folder and not folder.startswith(top + os.sep)


def _locked(chart: Chart, entry: Dependency) -> str:
    """Return the entry's range, or for a remote chart the version in that range which the lock file names."""
    wanted = range_of(entry)
    if str(entry.get("repository")).startswith(_LOCAL):
        return wanted
    text = chart.files.get("Chart.lock") or chart.files.get("requirements.lock", b"")
    pins = dig(read_document(text, f"The lock file of {chart.name}"), "dependencies")
    pinned = (
        range_of(pin) for pin in (pins if isinstance(pins, list) else ()) if dig(pin, "name") == entry.get("name")
    )
    return next((version for version in pinned if in_range(version, wanted)), wanted)


def _best(sources: Iterable[Source], name: str, wanted: str, near: str) -> Source | None:
    """Return the newest chart that fits. Of equals, a folder beats an archive, then the closest to `near` wins."""

    def rank(source: Source) -> tuple[Any, ...]:
        distance = len(os.path.relpath(source.path, near).split(os.sep))
        return not source.vendored, parse_version(source.version) or (), source.is_folder, -distance

    fitting = (each for each in sources if each.name == name and (not wanted or in_range(each.version, wanted)))
    return max(fitting, key=rank, default=None)


def _size(chart: Chart, known: dict[Chart, int]) -> int:
    """Return the size as Helm will hold it, with a copy of each shared chart."""
    if chart not in known:
        own = sum(len(content) + 512 for content in chart.files.values())
        known[chart] = own + sum(_size(each, known) for each in chart.subcharts.values())
    return known[chart]
