"""--schedule, --trace, --timeline and `plan --chip cpu`."""

import json
import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from command_line import on_terminal, output, printed, refusal, run

SCHEDULES = ["block", "cyclic", "dynamic", "steal"]


@pytest.fixture
def large():
    np.save("large.npy", np.random.default_rng(1).standard_normal((3000, 500), np.float32))
    return ["sum", "large.npy", "--axes", "0", "--threads", "3"]


def spans(text):
    return [event for event in json.loads(text)["traceEvents"] if event["ph"] == "X"]


def test_no_schedule_changes_the_result(large):
    assert len({output(*large, "--schedule", name, "-o", "-") for name in [*SCHEDULES, "Steal", "default"]}) == 1


def test_the_trace_follows_the_plan_and_the_schedule(large):
    assert output(*large, "--schedule", "cyclic", "--trace", "t.json") == output(*large)
    plan = json.loads(printed(*shlex.split("plan --chip cpu --shape 3000,500 --axes 0 --threads 3 --json")))
    events = spans(Path("t.json").read_text())
    assert [event["tid"] - 1 for event in events if event["name"] == "reduce"] == [i % 3 for i in range(plan["tasks"])]
    assert sum(event["name"] == "combine" for event in events) == plan["combine_tasks"] > 0
    assert {event["name"] for event in events} == {"start", "reduce", "wait", "combine"}


def test_the_timeline_stays_out_of_the_result(large):
    done = run(*large, "--timeline")
    assert (done.returncode, done.stdout) == (0, output(*large))
    assert len(re.findall(rb"^ +\d \|[-#sc. ]+\| +\d+%", done.stderr, re.MULTILINE)) == 3
    assert b"imbalance" in done.stderr


def test_a_terminal_shows_the_result_and_then_the_timeline():
    status, shown = on_terminal("sum", "x.npy", "--timeline")
    assert status == 0
    assert shown.startswith("15.0\nworker")


def test_the_trace_can_go_to_standard_output():
    assert len(spans(output("sum", "x.npy", "-o", "y.npy", "--trace", "-"))) == 1
    assert np.load("y.npy") == 15


@pytest.mark.parametrize(
    ("status", "line", "words"),
    [
        (2, "sum x.npy --schedule static", "'static' is not a schedule; choose from block"),
        (2, "sum x.npy --trace ./x.npy", "is the input"),
        (2, "sum x.npy -o y.npy --trace ./y.npy", "the result also goes to"),
        (2, "sum x.npy --trace -", "the result also goes to"),
        (1, "sum x.npy -o y.npy --trace missing/t.json", "cannot write missing/t.json"),
        (1, "sum x.npy --trace .", "cannot write ."),
        (1, "sum x.npy -o missing/y.npy --trace t.json", "cannot write missing/y.npy"),
        (2, "sum x.npy --axes 2 --trace t.json --timeline", "axis 2"),
        (2, "plan --chip cpu --shape 8 --method binary", "--method is for Ascend"),
        (2, "plan --chip cpu --shape 8 --cores 1025", "1025"),
        (2, "plan --chip cpu --shape 8 --axes 1", "axis 1 is out of range"),
    ],
)
def test_refusals_leave_nothing_behind(status, line, words):
    before = Path("x.npy").read_bytes()
    assert words in refusal(status, *line.split())
    assert os.listdir() == ["x.npy"]
    assert Path("x.npy").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--shape 32,64,56,56 --axes 0,2,3 --cores 2", "0 R 32 1 A 64 2 R 3136 Template"),
        ("--shape 4096,1024 --axes 1 --cores 8 --schedule cyclic", "Schedule cyclic:"),
        ("--shape 4096,1024 --axes 1 --cores 8", "Template Base"),
        ("--shape 1000000000 --dtype float64 --cores 256", "Threads 256 of 256"),
        ("--shape 10 --cores 4", "Threads 1 of 4"),
        ("--shape 0,3 --axes 1", "Template Empty"),
        ("--shape 0,3 --axes 0", "1 task of 0 bytes"),
        ("--shape ()", "sum of float32 () over no axes"),
    ],
)
def test_plans_in_words(line, words):
    assert words in " ".join(printed("plan", "--chip", "CPU", *line.split()).split())
