import json
import logging
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import abduce
import fitted_world
from abduce.cli import main
from abduce.demo.folders import attacked, write_labelled
from abduce.demo.street import REGIONS
from abduce.fusion import locality, shards
from abduce.fusion.sharded_run import ShardedRun
from abduce.fusion.summary import summary
from abduce.fusion.trace import trace
from abduce.program.language.source import Source
from abduce.regions import Regions
from abduce.support.pools import Pool

NEIGHBOURS = 'incompatible("car", O, "truck", P) :- overlap(O, P, Share), Share >= 100.'


class Copying(Pool):
    """Threads that get only what would travel to another machine."""

    remote = True


@pytest.fixture(scope="module")
def scene():
    return fitted_world.fuser().align(attacked(fitted_world.view(), 0.5, 1).labelled.predictions)


def cut(monkeypatch, scene):
    monkeypatch.setattr(shards, "MEASURING_ROWS", len(scene) // 5)
    monkeypatch.setattr(shards, "REASONING_ROWS", len(scene) // 3 + 1)


def outcome(fused):
    labels = (fused.decisions, fused.ranked())
    columns = [(part.image, part.label, part.box, part.score) for part in labels]
    return fused.answer, summary(fused), [np.column_stack(part).tolist() for part in columns]


def rules(text):
    return [Source("own.lp", text)]


@pytest.mark.parametrize("size", [1, 7, 100, 10**6])
def test_shards_are_whole_images_and_hold_each_row_once(scene, size):
    rows = [shard.rows for shard in shards.shards_of(scene, size)]
    assert sorted(np.concatenate(rows)) == list(range(len(scene)))
    assert sum(len(set(scene.image[own])) for own in rows) == len(set(scene.image))
    assert all(map(len, rows))


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize(
    ("method", "own", "settings"),
    [
        ("default", "", {}),
        ("default", NEIGHBOURS, {"delta": 0.01, "tie_break": False}),
        ("paper", 'always_accept("fog", "car").', {"epsilon": [0.05, 0.2], "solver": "hs"}),
    ],
    ids=["default", "user's rule", "paper"],
)
def test_shards_give_the_whole_scenes_result(scene, monkeypatch, method, own, settings, remote):
    def fused():
        return fitted_world.fuser().prepare(scene, method=method, rules=rules(own)).fuse(**settings)

    whole = fused()
    cut(monkeypatch, scene)
    monkeypatch.setattr("abduce.fusion.fuser.pool_of", lambda _: Copying() if remote else Pool())
    sharded = fused()
    assert isinstance(sharded.run, ShardedRun)
    assert outcome(sharded) == outcome(whole)
    assert len(whole.decisions.label)
    assert "facts" not in vars(sharded.run.whole)
    assert trace(sharded)["outcome"] == trace(whole)["outcome"]


@pytest.mark.parametrize("remote", [False, True])
def test_rules_about_regions_and_attributes_shard_too(monkeypatch, remote):
    view = fitted_world.view()
    found = {
        name: replace(own, attributes={"track": np.arange(len(own)) % 3})
        for name, own in view.labelled.predictions.items()
    }
    own = rules(
        'error(M, "car", O) :- predicts(M, "car", O), not region(O, "road").'
        'error(M, C, O) :- attribute(M, C, O, "track", 0), on_image(O, I), image_size(I, 96, _).'
    )
    regions = Regions.from_masks(dict(enumerate(view.street.masks)), REGIONS)
    settings = {"rules": own, "regions": regions, "images": view.labelled.truth.images}
    whole = fitted_world.fuser().fuse(found, **settings)
    assert outcome(whole) != outcome(fitted_world.fuser().fuse(found))
    cut(monkeypatch, whole.run.scene)
    monkeypatch.setattr("abduce.fusion.fuser.pool_of", lambda _: Copying() if remote else Pool())
    sharded = fitted_world.fuser().fuse(found, **settings)
    assert isinstance(sharded.run, ShardedRun)
    assert outcome(sharded) == outcome(whole)


def test_classifiers_without_fitting_shard_too(monkeypatch):
    random = np.random.default_rng(0)
    found = {name: abduce.Detections(np.arange(60), random.integers(3, size=60)) for name in "abc"}
    fuser = abduce.unfitted(found)
    whole = fuser.fuse(found)
    cut(monkeypatch, whole.run.scene)
    sharded = fuser.fuse(found)
    assert isinstance(sharded.run, ShardedRun)
    assert sharded.detections.label.tolist() == whole.detections.label.tolist()


@pytest.mark.parametrize(
    ("local", "text"),
    [
        (True, NEIGHBOURS),
        (True, "error(M, C, O) :- predicts(M, C, O), #count { N : predicts(N, C, O) } < 2."),
        (True, "error(M, C, O) :- predicts(M, C, O), #count { P : overlap(O, P, _) } > 9."),
        (True, "error(M, C, O) :- predicts(M, C, O), on_image(O, I), on_image(P, I), O != P."),
        (
            True,
            "big(O) :- box_area(O, A), A > 99. error(M, C, O) :- predicts(M, C, O), not big(O).",
        ),
        (False, 'error(M, C, O) :- predicts(M, C, O), not predicts(M, "car", _).'),
        (False, "error(M, C, O) :- predicts(M, C, O), #count { P : predicts(M, C, P) } > 99."),
        (False, "error(M, C, O) :- predicts(M, C, O), predicts(M, C, P), O != P."),
        (False, "error(M, C, O) :- predicts(M, C, O), object(P), not overlap(O, P, 1)."),
        (False, "error(M, C, O) :- predicts(M, C, O), #sum { P : overlap(O, P, _) } > 9."),
        (False, "error(M, C, O) :- predicts(M, C, O), O < 10."),
        (False, "error(M, C, O) :- predicts(M, C, O), not object(O + 1)."),
        (False, 'error(M, C, O) :- predicts(M, C, O), not pair(M, "car").'),
        (False, "odd(3). error(M, C, O) :- predicts(M, C, O), odd(O)."),
        (False, "error(M, C, 3) :- predicts(M, C, 3)."),
        (False, "never_accept(M, C) :- score(M, C, O, 1000)."),
        (False, "must_cover(3)."),
        (False, ':- accept("fog", C), accept("rain", C).'),
    ],
)
def test_only_rules_within_an_image_run_in_shards(scene, local, text):
    run = fitted_world.fuser().prepare(scene, rules=rules(text))
    assert (locality.obstacle(run.rules, run.facts) is None) == local


def test_a_rule_across_images_is_obeyed_and_named(scene, monkeypatch, caplog):
    own = rules("error(M, C, O) :- predicts(M, C, O), #count { P : predicts(M, C, P) } > 15.")
    whole = fitted_world.fuser().prepare(scene, rules=own).fuse()
    cut(monkeypatch, scene)
    caplog.set_level(logging.INFO, "abduce")
    assert outcome(fitted_world.fuser().prepare(scene, rules=own).fuse()) == outcome(whole)
    assert "because of the rule at own.lp:1" in caplog.text


@pytest.fixture
def on_disk(tmp_path, monkeypatch, scene):
    monkeypatch.chdir(tmp_path)
    fitted_world.fuser().save("model")
    write_labelled(tmp_path / "scene", fitted_world.view().labelled)
    cut(monkeypatch, scene)

    def fuse(*options):
        assert main(["fuse", "model", "scene", "-o", "out.json", "--min-score=0", *options]) == 0
        return (tmp_path / "out.json").read_bytes()

    return fuse


@pytest.mark.heavy
def test_local_workers_give_the_same_files(on_disk, tmp_path):
    assert on_disk("--workers", "2") == on_disk()
    sweep = ["experiment", "attack", "model", "scene", "--rates=0,0.5", "--seeds=2"]
    assert main([*sweep, "--methods=default", "-o", "one"]) == 0
    assert main([*sweep, "--methods=default", "-o", "two", "--workers=2"]) == 0
    tables = [abduce.formats.tables.read_table(f"{name}/attack.csv") for name in ("one", "two")]
    assert tables[0].cells("f1") == tables[1].cells("f1")


@pytest.fixture
def started(tmp_path):
    """A scheduler on loopback, as users start it, and a way to start workers."""
    processes, contact = [], tmp_path / "scheduler.json"

    def start(*words):
        options = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *words, *options, f"--scheduler-file={contact}"]
        processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = start("scheduler", "--port=0")
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.2)
        yield json.loads(contact.read_text())["address"], start
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.heavy
@pytest.mark.parametrize("during", ["grouping boxes", "deciding"])
def test_a_worker_may_be_killed_mid_run(on_disk, started, monkeypatch, during):
    from distributed import Client

    expected, (address, start) = on_disk(), started
    workers = [start("worker", "--nthreads=1", "--no-nanny") for _ in range(2)]
    shown = shards.shown

    def interrupted(results, what, parts):
        if what == during:
            held = client.has_what()
            pids = client.run(os.getpid)
            busiest = pids[max(held, key=lambda worker: len(held[worker]))]
            next(worker for worker in workers if worker.pid == busiest).kill()
        return shown(results, what, parts)

    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        monkeypatch.setattr(shards, "shown", interrupted)
        assert on_disk("--scheduler", address) == expected
    assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}


@pytest.mark.heavy
def test_a_scheduler_without_workers_is_refused(on_disk, started, monkeypatch, capsys):
    monkeypatch.setattr("abduce.support.cluster.PATIENCE", 3)
    assert main(["fuse", "model", "scene", "-o", "out.json", "--scheduler", started[0]]) == 2
    assert "has no workers" in capsys.readouterr().err
