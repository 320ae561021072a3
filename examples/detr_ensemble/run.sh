#!/usr/bin/env bash
# One DETR at three input sizes, as an ensemble: run.sh DATA [OUT]
# DATA holds images/ and a COCO dataset file, truth.json.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
data="${1:?give a folder that holds images/ and truth.json}"
out="${2:-$here/out}"

python "$here/split.py" "$data/truth.json" "$out"
for size in 320 400 480; do
    for part in "$out/fit" "$out/test"; do
        abduce detect facebook/detr-resnet-50 "$data/images" --size "$size" \
            --dataset "$part/truth.json" -o "$part/predictions/detr_$size.json"
    done
done

abduce fit "$out/fit" -o "$out/model"
abduce fuse "$out/model" "$out/test/predictions" -o "$out/fused.json"
abduce evaluate "$out/model" "$out/test"
