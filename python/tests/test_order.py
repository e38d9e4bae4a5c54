"""Claims about order, free leaves and JUnit reports."""

import pickle
from xml.etree import ElementTree

import btspace as bt


def test_free_leaves_are_decided_exactly():
    tree = bt.MemorySequence(bt.Condition("IsClear"), bt.Action("Pick", free=True), bt.Action("Place", free=True))
    checks = {
        "in_order": bt.Check(after="succeeded(Pick)", reaches="started(Place)", within=0),
        "ends": bt.Check(finishes=True),
    }
    report = bt.Model(dt=1, trees={"main": tree}, checks=checks).check_all()
    assert [check.verdict for check in report.checks.values()] == ["proved", "refuted"]
    assert report.checks["ends"].witness["events"][-1]["event"] == "started"
    cases = ElementTree.fromstring(pickle.loads(pickle.dumps(report)).junit()).iter("testcase")
    assert [case.get("name") for case in cases if case.find("failure") is not None] == ["ends"]


def test_a_nodes_model_tells_the_conditions(tmp_path):
    (tmp_path / "tree.xml").write_text('<root BTCPP_format="4"><BehaviorTree ID="A"><Ready/></BehaviorTree></root>')
    (tmp_path / "nodes.xml").write_text('<root><TreeNodesModel><Condition ID="Ready"/></TreeNodesModel></root>')
    for nodes_model, verdict in [(None, "refuted"), (tmp_path / "nodes.xml", "proved")]:
        tree = bt.TreeFile(tmp_path / "tree.xml", free=True, nodes_model=nodes_model)
        model = bt.Model(dt=1, trees={"main": tree}, checks={"ends": bt.Check(finishes=True)})
        assert model.check("ends").verdict == verdict
