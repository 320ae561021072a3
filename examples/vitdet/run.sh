#!/usr/bin/env bash
# The tiny setting from training to fusion. Needs a detectron2 that has ViTDet.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
out="${1:-$here/out}"

python "$here/scenes.py" "$out"
# A model of clear weather stands in for MAE pretraining.
python "$here/train.py" "$here/tiny.py" "$out/train/clear" -o "$out/weights" --steps 900
python "$here/train.py" "$here/tiny.py" "$out"/train/{fog,rain,snow} -o "$out/weights" \
    --start "$out/weights/clear.pth"

for condition in fog rain snow; do
    for part in "$out/fit/$condition" "$out/test"; do
        abduce detect "$here/tiny.py" "$part/images" --weights "$out/weights/$condition.pth" \
            --dataset "$part/truth.json" -o "$part/predictions/$condition.json"
    done
done

abduce fit "$out"/fit/* -o "$out/model"
abduce fuse "$out/model" "$out/test/predictions" -o "$out/fused.json"
abduce evaluate "$out/model" "$out/test"
