"""The same design with two narrow blocks on 96-pixel images, for a CPU."""

from .vitdet_b import L, dataloader, model, optimizer, train, transforms

SIZE, WIDTH = 96, 32

vit = model.backbone.net
vit.update(img_size=SIZE, patch_size=8, embed_dim=64, depth=2, num_heads=2, mlp_ratio=2)
vit.update(window_size=0, window_block_indexes=[], drop_path_rate=0.0, pretrain_img_size=SIZE)
model.backbone.update(out_channels=WIDTH, scale_factors=[2.0], top_block=None, square_pad=0)

proposals = model.proposal_generator
proposals.update(in_features=["p2"], batch_size_per_image=64)
proposals.update(pre_nms_topk=[200, 200], post_nms_topk=[32, 48])
proposals.head.update(in_channels=WIDTH, num_anchors=1, conv_dims=[-1])
proposals.anchor_generator.update(sizes=[[12]], aspect_ratios=[1.0], strides=[4])
proposals.anchor_matcher.thresholds = [0.3, 0.5]

heads = model.roi_heads
heads.update(box_in_features=["p2"], batch_size_per_image=32, positive_fraction=0.5)
heads.box_pooler.update(output_size=5, scales=[1 / 4], sampling_ratio=1)
heads.box_head.update(conv_dims=[], fc_dims=[128])
heads.box_head.input_shape.update(channels=WIDTH, height=5, width=5)
heads.box_predictor.input_shape.channels = 128

dataloader.train.update(total_batch_size=4, num_workers=0)
dataloader.train.mapper.augmentations = []
dataloader.test.mapper.augmentations = [
    L(transforms.ResizeShortestEdge)(short_edge_length=SIZE, max_size=SIZE)
]

optimizer.lr = 2e-3
optimizer.params.lr_factor_func = None
train.update(steps=300, warm_up=20)
