"""The network that outlines the optic disc, on the first three stages of an ImageNet ResNet-18."""

from pathlib import Path

import onnx
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = "timm/resnet18.a1_in1k"  # Apache-2.0


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(outputs), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*shortcut if stride > 1 else [])

    def forward(self, x: Tensor) -> Tensor:
        inner = self.bn1(self.conv1(x)).relu()
        return (self.bn2(self.conv2(inner)) + self.downsample(x)).relu()


class _Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(inputs, outputs), _Block(outputs, outputs))
            for inputs, outputs in ((64, 64), (64, 128), (128, 256))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        """At a quarter, an eighth and a sixteenth of the input's size."""
        quarter = self.layer1(functional.max_pool2d(self.bn1(self.conv1(x)).relu(), 3, 2, 1))
        eighth = self.layer2(quarter)
        return [quarter, eighth, self.layer3(eighth)]


class Outliner(nn.Module):
    """Logits for disc and cup, at a quarter of the input's size."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = _Trunk()
        self.narrow = nn.ModuleList(nn.Conv2d(width, 32, 1) for width in (64, 128, 256))
        self.mix = nn.ModuleList(
            nn.Sequential(nn.Conv2d(32, 32, 3, 1, 1), nn.BatchNorm2d(32), nn.ReLU())
            for _ in range(2)
        )
        self.head = nn.Conv2d(32, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        *finer, x = (narrow(one) for narrow, one in zip(self.narrow, self.trunk(x), strict=True))
        for mix in self.mix:
            x = mix(finer.pop() + functional.interpolate(x, scale_factor=2.0))
        return self.head(x)


def from_imagenet() -> Outliner:
    """An outliner whose trunk has ImageNet's weights."""
    model, pretrained = Outliner(), load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
    model.trunk.load_state_dict({name: pretrained[name] for name in model.trunk.state_dict()})
    return model


def from_onnx(file: Path) -> Outliner:
    """An exported outliner, ready to train on. Its normalisations are folded into its kernels."""
    model, graph = Outliner(), onnx.load(file).graph
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.BatchNorm2d):
                setattr(module, name, nn.Identity())
    stored = {
        one.name.removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(one)).float()
        for one in graph.initializer
    }
    ran: list[nn.Module] = []  # the file lists the convolutions in the order that they run
    hooks = [
        one.register_forward_hook(lambda module, *_: ran.append(module))
        for one in model.modules()
        if isinstance(one, nn.Conv2d)
    ]
    model(torch.zeros(1, 3, 64, 64))
    for hook in hooks:
        hook.remove()
    for module, node in zip(ran, (one for one in graph.node if one.op_type == "Conv"), strict=True):
        module.weight, module.bias = (nn.Parameter(stored[name]) for name in node.input[1:])
    return model
