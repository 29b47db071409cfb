"""Networks for the optic disc, on the first three stages of an ImageNet ResNet-18."""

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
        pretrained = load_file(hf_hub_download(WEIGHTS, "model.safetensors"))
        self.load_state_dict({name: pretrained[name] for name in self.state_dict()})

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


class Classifier(nn.Module):
    """A map of glaucoma logits, whose mean is the photograph's."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.head = _Trunk(), nn.Conv2d(256, 1, 1)
        torch.nn.init.zeros_(self.head.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.trunk(x)[-1]) * 5  # lets the new head keep pace with the trunk
