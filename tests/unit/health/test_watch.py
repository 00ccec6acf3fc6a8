"""Only a verdict stops Helm while we watch it."""

from unittest.mock import Mock

import pytest

from ansible_collections.chartlayers.helm.plugins.module_utils._base.errors import Failure
from ansible_collections.chartlayers.helm.plugins.module_utils._health.watch import watching
from ansible_collections.chartlayers.helm.plugins.module_utils._model.record import Key


@pytest.mark.parametrize(("error", "warns"), [(Failure("The server is away."), False), (KeyError("hunter2"), True)])
def test_an_outage_passes_in_silence_and_a_bug_with_a_warning(error, warns):
    monitor, warnings = Mock(key=Key("shop", "web")), []
    monitor.cluster.api.now.return_value = 0
    monitor.cluster.get.side_effect = error
    with watching(monitor, 1, [], warnings.append) as (look,):
        look()
    assert len(warnings) == warns
    assert all("could not be watched. An unexpected KeyError" in each and "hunter2" not in each for each in warnings)
