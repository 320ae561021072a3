"""Fine-tune one detector for each condition: train.py CONFIG CONDITION... -o WEIGHTS.

A condition is a folder with images/ and a COCO truth.json. Its model is saved as WEIGHTS/NAME.pth.
"""

import argparse
import math
import sys
from pathlib import Path

import torch
from detectron2.checkpoint.c2_model_loading import align_and_update_state_dicts
from detectron2.config import LazyConfig, instantiate
from detectron2.data.datasets import load_coco_json
from detectron2.utils.env import seed_all_rng
from detectron2.utils.events import EventStorage

from abduce.adapters import Options
from abduce.adapters.weights import read_weights
from abduce.formats import read_truth
from abduce.support.outputs import replacing_file
from abduce.support.progress import progress


def examples(condition, class_count):
    """The condition's images with their boxes, and classes numbered by rising category id."""
    ids = sorted(read_truth(condition / "truth.json").categories)
    if len(ids) != class_count:
        sys.exit(f"{condition}: has {len(ids)} classes; set num_classes in the config to that")
    records = load_coco_json(str(condition / "truth.json"), str(condition / "images"))
    for record in records:
        for box in record["annotations"]:
            box["category_id"] = ids.index(box["category_id"])
    return [record for record in records if record["annotations"]]


def fine_tune(config, condition, start, steps, device):
    model = instantiate(config.model)
    if start:
        # Names are matched by their ends, so MAE's "blocks.0..." fills "backbone.net.blocks.0...".
        weights = align_and_update_state_dicts(model.state_dict(), read_weights(start), False)
        if not weights.keys() & model.state_dict().keys():
            sys.exit(f"{start}: none of its weights fits this model")
        model.load_state_dict(weights, strict=False)
    model.to(device).train()
    config.optimizer.params.model = model
    optimizer = instantiate(config.optimizer)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: (
            min(1, (step + 1) / config.train.warm_up) * (1 + math.cos(math.pi * step / steps)) / 2
        ),
    )
    loader = config.dataloader.train
    batches = iter(
        loader._target_(
            examples(condition, model.roi_heads.num_classes),
            mapper=instantiate(loader.mapper),
            total_batch_size=loader.total_batch_size,
            num_workers=loader.num_workers,
        )
    )
    half = device.type == "cuda"
    scaler = torch.amp.GradScaler(enabled=half)
    with EventStorage():
        for _ in progress(range(steps), condition.name):
            with torch.autocast(device.type, enabled=half):
                loss = sum(model(next(batches)).values())
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
    print(f"{condition.name}: last loss {loss.item():.3f}", file=sys.stderr)
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="vitdet_b.py or tiny.py")
    parser.add_argument("conditions", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--start", type=Path, help="weights to start from, such as MAE's")
    parser.add_argument("--steps", type=int, help="default: the config's")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    device = Options(device=args.device).torch_device()
    for seed, condition in enumerate(args.conditions):
        seed_all_rng(seed)
        config = LazyConfig.load(args.config)
        model = fine_tune(config, condition, args.start, args.steps or config.train.steps, device)
        with replacing_file(args.output / f"{condition.name}.pth") as draft:
            torch.save({"model": model.state_dict()}, draft)


if __name__ == "__main__":
    main()
