"""Small charts as dictionaries of files, to nest in umbrellas and trees."""

import io
import tarfile

import yaml

from ansible_collections.chartlayers.helm.plugins.module_utils._sources.load import assemble


def config_map(name="{{ .Chart.Name }}", **data):
    """A template. Each keyword is a key, with the pipeline whose result it holds."""
    lines = "".join(f"  {key}: {{{{ {pipeline} | toJson | quote }}}}\n" for key, pipeline in data.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{lines}"


def define(name, text):
    return f'{{{{- define "{name}" -}}}}\n{text}\n{{{{- end }}}}\n'


def needs(name, **entry):
    return {"name": name, "version": "1.x", **entry}


def chart(name, *subcharts, values=None, show=None, files=None, **metadata):
    """`show` holds the keywords of `config_map`; without it the chart makes no object. Subcharts are listed."""
    if subcharts:
        metadata.setdefault("dependencies", [needs(name_in(each)) for each in subcharts])
    own = {"Chart.yaml": yaml.safe_dump({"apiVersion": "v2", "name": name, "version": "1.0.0", **metadata})}
    own.update({} if values is None else {"values.yaml": yaml.safe_dump(values)})
    own.update({} if show is None else {"templates/map.yaml": config_map(**show)})
    nested = {f"charts/{name_in(each)}/{path}": text for each in subcharts for path, text in each.items()}
    return {**own, **nested, **(files or {})}


def name_in(files):
    return yaml.safe_load(files["Chart.yaml"])["name"]


def in_memory(files):
    return assemble({path: _raw(text) for path, text in files.items()}, name_in(files))


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(_raw(text))
    return folder


def snapshot(folder):
    """Shows any write below the folder."""
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def packed(files, folder=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            header = tarfile.TarInfo(f"{folder or name_in(files)}/{path}")
            header.size = len(_raw(text))
            archive.addfile(header, io.BytesIO(_raw(text)))
    return buffer.getvalue()


def _raw(text):
    return text if isinstance(text, bytes) else text.encode()
