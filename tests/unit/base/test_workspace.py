import tempfile

from ansible_collections.chartlayers.helm.plugins.module_utils._base.workspace import Workspace


def test_sweep_spares_the_folder_of_a_live_run(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    live, sweeper = Workspace(), Workspace()
    secret = live.file("values.yaml", b"a: 1")
    dead = tmp_path / "chartlayers-run-dead"
    dead.mkdir()
    (dead / "locked").touch()
    sweeper.sweep()
    assert sweeper.dead_runs == {"dead"}
    assert (secret.read_bytes(), oct(secret.stat().st_mode)[-3:], dead.exists()) == (b"a: 1", "600", False)
    live.close()
    sweeper.close()
    assert list(tmp_path.iterdir()) == []
