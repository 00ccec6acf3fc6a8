"""A user whose rights end at one namespace."""

import pytest

from tests.support.releases import DEPLOYMENT, HOLD, crd, eventually, helm_under, kill, widget


@pytest.mark.matrix_only(helm=3)
def test_everything_works_inside_one_namespace(app):
    app.add(deployment=DEPLOYMENT, hold=HOLD)
    limited = {"kubeconfig": app.cluster.limited_kubeconfig(app.namespace)}
    run = app.start(**limited, values={"hold": "post-install"})
    app.await_hold()
    kill(run.pid)
    assert app(**limited, check=True, diff=True)["diff"]
    assert not app(**limited).get("warnings")
    app.kubectl("scale", "deployment", "app", "--replicas=3")
    assert app(**limited, drift="repair")["action"] == "repair"
    stack = {"name": "mine", "prune": True, "releases": [app.options(name="other"), app.options()], **limited}
    app.module("helm_stack", stack)
    app.module("helm_stack", {**stack, "releases": [app.options()]})
    assert app.history("other") == []
    assert app(**limited, state="absent")["changed"]


@pytest.mark.matrix_only(helm=3)
def test_features_that_need_more_say_so_and_the_deployment_goes_on(app):
    app.cluster.kubectl("create", "-f-", input=crd(app.group))
    role = ["--verb=*", "--resource=secrets,configmaps,jobs", f"--resource=widgets.{app.group}"]
    eventually(lambda: app.cluster.kubectl("create", "clusterrole", app.namespace, *role, check=False))
    limited = {"kubeconfig": app.cluster.limited_kubeconfig(app.namespace, role=app.namespace)}
    app.make_chart({"crds/widget.yaml": crd(app.group)})
    app.add(widget=widget(app.group), hold=HOLD)
    warnings = "\n".join(app(**limited)["warnings"])
    assert "changed without a Lease" in warnings
    assert f"widgets.{app.group} is left as it is" in warnings
    assert app.get(f"widgets.{app.group}", "one")
    assert not app(**limited)["changed"]

    run = app.start(**limited, values={"hold": "pre-upgrade"})
    app.await_hold()
    assert helm_under(run.pid)
    assert "take_over_after" in app(timeout=1, fails=True)["msg"], "with no lock, nothing proves the run dead"
