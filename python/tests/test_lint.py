import json

import pytest

import btspace

BUSY = """<root BTCPP_format="4"><BehaviorTree ID="Main">
<RetryUntilSuccessful num_attempts="-1"><Condition ID="Ready"/></RetryUntilSuccessful></BehaviorTree></root>"""


def test_lint_finds_allows_and_writes_sarif(tmp_path):
    (tmp_path / "busy.xml").write_text(BUSY)
    report = btspace.lint(tmp_path)
    assert [(each["rule"], each["line"]) for each in report.findings] == [("endless-tick", 2)]
    assert report.complete and not report.passes
    assert json.loads(report.to_sarif())["runs"][0]["results"][0]["ruleId"] == "endless-tick"
    assert btspace.lint([tmp_path / "busy.xml"], allow="endless-tick").passes
    with pytest.raises(btspace.Error, match="endless-tick"):
        btspace.lint(tmp_path, allow=["endless-tik"])
