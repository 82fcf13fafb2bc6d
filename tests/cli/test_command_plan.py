"""`tilereduce plan` for Ascend chips."""

import csv
import json
import shlex
from xml.etree import ElementTree

import pytest
from command_line import printed, refusal

from checkout import ROOT

with (ROOT / "tests/planner/data/tiling_cases.csv").open() as file:
    GOLDEN = list(csv.DictReader(file))


def plan(line):
    """The text, with its wrapping undone."""
    return " ".join(printed("plan", *shlex.split(line)).split())


def test_json_has_the_golden_columns():
    for row in GOLDEN[::5]:
        arguments = ["plan", "--chip", "950", "--method", "binary", "--json", "--dtype", row["dtype"]]
        arguments += [
            "--shape",
            f"({row['shape'].replace(';', ',')})",
            "--axes",
            row["axes"].replace(";", ",") or "all",
        ]
        arguments += ["--buffers", f"{row['p_pre']},{row['p_pre_ext']},{row['p_post']}"]
        for name in ("cores", "ub_bytes", "block_bytes", "cache_line_bytes"):
            arguments += [f"--{name.replace('_', '-')}", row[name]]
        if row["status"] != "ok":
            refusal(2 if row["status"] == "err_axis" else 1, *arguments)
            continue
        found = json.loads(printed(*arguments))
        for name, cell in row.items():
            if cell and name not in ("dtype", "axes", "source"):
                assert (";".join(map(str, found[name])) if type(found[name]) is list else str(found[name])) == cell


def test_json_resolves_the_request():
    found = json.loads(plan("--chip Ascend910B3 --op ReduceMax --dtype half --shape 4x5x6 --axes=-1,0 --json"))
    expected = {"chip": "a2", "op": "max", "dtype": "float16", "shape": [4, 5, 6], "axes": [0, 2], "method": "balanced"}
    assert found.items() >= (expected | {"cores": 40, "ub_bytes": 188160, "hasKernel": True}).items()


def test_the_operator_may_stand_alone():
    assert plan("max --chip 950 --shape 4,5 -a 0") == plan("--op max --chip 950 --shape 4,5 --axes 0")


def test_compare_keeps_going_past_a_refusal():
    line = "--chip a3 --shape 2,3,4,5 --axes 1,3 --compare"
    assert "branch refused: branch takes one run" in plan(line)
    found = json.loads(plan(line + " --json"))
    assert [(one["method"], one["status"]) for one in found] == [
        ("balanced", "ok"),
        ("binary", "ok"),
        ("branch", "refused"),
    ]
    assert "one run" in found[2]["error"]


def test_the_trace_is_marked_as_modelled(tmp_path):
    path = tmp_path / "trace.json"
    found = json.loads(plan(f"--chip 950 --shape 100000,100 --axes 0 --method binary --json --trace {path}"))
    events = json.loads(path.read_text())["traceEvents"]
    assert events[0]["args"]["name"].startswith("modelled, not measured: sum of float32 (100000, 100)")
    spans = [event for event in events if event["ph"] == "X"]
    kinds = ("launch", "copy in", "vector", "copy out", "barrier", "combine")
    assert {span["name"] for span in spans} == {f"{kind} (modelled)" for kind in kinds}
    assert {span["args"]["core"] for span in spans} == set(range(found["blockDim"]))
    assert max(span["ts"] + span["dur"] for span in spans) == pytest.approx(found["modelCost"], rel=1e-5)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--shape 100000,100 --axes 0 --method binary", "2 across (A, kept) by 324 down"),
        ("--shape 9999999,3 --axes 0 --combine tree --schedule steal", "Dense plan"),
        ("--shape 0,5 --axes 1", "Empty plan"),
    ],
)
def test_the_picture_is_of_the_plan(line, words):
    root = ElementTree.fromstring(printed("plan", "--chip", "950", "--svg", "-", *line.split()))
    assert words in "".join(root.itertext())


@pytest.mark.parametrize("option", ["--svg", "--trace"])
def test_typed_text_does_not_reach_a_page(option):
    assert "script" not in printed("plan", "--chip", '910B"><script>', "--cores", "2", "--shape", "8", option, "-")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--shape 2048,128 --axes 1 --buffers 2,1,1", "Base, because all of R fits in one tile"),
        ("--shape 2048,128 --axes 1 --method binary", "14 cores take 1 A tile each; 50 are idle"),
        ("--shape 4096,1024 --axes 1 --method binary", "24 cores take 4 A tiles each, and 40 take 3."),
        ("--shape 64,19793 --axes 1 --method binary", "cut into 2 chunks of 19792, the last only 1"),
        ("--shape 32,32768 --axes 1", "would not repay Group's barrier"),
        ("--shape 1000,1000,1000 --axes 1", "0 A 1000 looped over"),
        ("--shape 256,256 --axes 1", "too small to give every core the 16 KiB"),
        ("--shape 1048576,3 --axes 0 --method binary", "padding wastes UB"),
        ("--shape 1048576,3 --axes 0", "are folded in halves to 8."),
        ("--shape 65536,49 --axes 1 --method branch", "512 rows come in one copy"),
        ("--shape 100000000 --schedule cyclic --combine tree", "the tree combine merges with 6 barriers"),
        ("--shape 100000000 --schedule dynamic", "At equal speeds, 64 cores take 4 items each"),
        ("--shape 100,50000 --axes 1 --method branch", "AR column split, because the last axis is reduced"),
        ("--shape 7,10,100 --axes 1 --method branch", "A0 is cut into 2 strips of 64 columns"),
        ("--shape 5000,0 --axes 1", "only fills 5000 outputs"),
        ("--shape 0,5 --axes 1", "There is no output"),
        ("--shape ()", "float32 () over no axes"),
        ("--shape 9,9 --dtype int32 --buffers 2,1,1", "No kernel of tilereduce runs this plan"),
        ("--shape 9,9 --cores 1 --ub-bytes 192K", "1 core with 196608 bytes"),
        ("--help", "--cache-line-bytes"),
    ],
)
def test_explanation(line, words):
    assert words in plan("--chip 950 " + line)


@pytest.mark.parametrize(
    ("status", "line", "words"),
    [
        (1, "--chip a2 --shape 8 --cores 0", "cores is 0"),
        (1, "--chip a2 --shape 8 --ub-bytes 1000G", "ub_bytes is 1073741824000"),
        (1, "--chip a2 --shape 8 --ub-bytes 16K --buffers 2,1,1", "but UB has 16384"),
        (1, "--chip a2 --shape 8 --block-bytes 24", "block_bytes is 24"),
        (1, "--chip a2 --shape 8 --cache-line-bytes 0 --json", "cache_line_bytes is 0"),
        (1, "--chip a2 --shape 8 --buffers 2,1,999", "2,1,999"),
        (1, "--chip a2 --shape 8 --dtype int64 --compare", "no kernel for sum of int64 on chip a2"),
        (1, "--chip a2 --shape 8 --dtype uint16", "to plan for a kernel of your own, give its buffer counts"),
        (1, "--chip a2 --shape 8 --schedule steal", "chip a2 has none"),
        (1, "--chip a2 --shape 8 --svg no/such/folder.svg", "no/such/folder.svg"),
        (2, "--chip 910B4 --shape 8 --cores 48", "has 40 vector cores"),
        (2, "--chip 950PR --shape 8", "core count of '950PR' is not known"),
        (2, "--chip a2 --shape 8 --combine ring", "'ring' is not a way"),
        (2, "--chip a2 --shape 8 --svg - --json", "only one of"),
        (2, "--chip a2 --shape 8 --svg a --trace a", "both name 'a'"),
        (2, "--chip a2 --shape 8 --trace a --compare", "cannot go with --compare"),
        (2, "--chip cpu --shape 8 --svg a", "--svg is for Ascend"),
        (2, "--chip a2 --shape 8 --axes 1", "axis 1 is out of range"),
        (2, "--shape 8", "needs --chip"),
        (2, "--chip a2", "needs --shape"),
        (2, "--chip 9500 --shape 8", "'9500' is not"),
        (2, "--chip a2 --shape 8 --method best", "'best' is not a method"),
        (2, "--chip a2 --shape 8 --method binary --compare", "cannot go with --method"),
        (2, "--chip a2 --shape 8 --buffers 0,0,0", "not three counts"),
        (2, "--chip a2 --shape 8 --buffers 2,1", "not three counts"),
        (2, "--chip a2 --shape 8 --cores many", "'many'"),
    ],
)
def test_refusal(status, line, words):
    assert words in refusal(status, "plan", *shlex.split(line))
