"""ViT-Base with MAE pretraining under a Faster R-CNN head, fine-tuned end to end.

The fusion paper names the architecture and the start. The optimiser and augmentation are ViTDet's
own, and the batch size and schedule are a starting point for one GPU.
"""

from functools import partial

from detectron2 import model_zoo
from detectron2.config import LazyCall as L
from detectron2.data import transforms
from detectron2.modeling.backbone.vit import get_vit_lr_decay_rate

SIZE = 1024

model = model_zoo.get_config("common/models/mask_rcnn_vitdet.py").model
del model.roi_heads.mask_in_features, model.roi_heads.mask_pooler, model.roi_heads.mask_head
model.roi_heads.num_classes = 4

dataloader = model_zoo.get_config("common/data/coco.py").dataloader
dataloader.train.dataset.names = "condition"
dataloader.train.total_batch_size = 2
dataloader.train.mapper.image_format = "RGB"
dataloader.train.mapper.use_instance_mask = False
dataloader.train.mapper.augmentations = [
    L(transforms.RandomFlip)(),
    L(transforms.ResizeScale)(min_scale=0.1, max_scale=2.0, target_height=SIZE, target_width=SIZE),
    L(transforms.FixedSizeCrop)(crop_size=(SIZE, SIZE), pad=False),
]
dataloader.test.mapper.augmentations = [
    L(transforms.ResizeShortestEdge)(short_edge_length=SIZE, max_size=SIZE)
]

optimizer = model_zoo.get_config("common/optim.py").AdamW
optimizer.params.lr_factor_func = partial(get_vit_lr_decay_rate, num_layers=12, lr_decay_rate=0.7)
optimizer.params.overrides = {"pos_embed": {"weight_decay": 0.0}}

train = {"steps": 10_000, "warm_up": 250}
