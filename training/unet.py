"""The network shape that every shipped model shares, with its training loop and export."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

Example = tuple[np.ndarray, ...]


def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    """Answers at half the input's resolution, which makes it four times cheaper."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        steps = list(pairwise(widths))
        self.stem = layer(inputs, widths[0], size=4, stride=2)
        self.down = nn.ModuleList(
            nn.Sequential(layer(fine, coarse, stride=2), layer(coarse, coarse))
            for fine, coarse in steps
        )
        self.narrow = nn.ModuleList(layer(coarse, fine, size=1) for fine, coarse in steps)
        self.up = nn.ModuleList(layer(fine, fine) for fine, _ in steps)
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        skips = []
        for down in self.down:
            skips.append(x)
            x = down(x)
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            x = up(skips.pop() + functional.interpolate(narrow(x), scale_factor=2.0))
        return self.head(x)


class _Stream(torch.utils.data.IterableDataset[Example]):
    def __init__(self, draw: Callable[[np.random.Generator], Example]) -> None:
        self.draw = draw

    def __iter__(self) -> Iterator[Example]:
        rng = np.random.default_rng(0)
        while True:
            yield self.draw(rng)


def fit(
    model: nn.Module,
    draw: Callable[[np.random.Generator], Example],
    loss: Callable[..., Tensor],
    steps: int,
    batch: int = 12,
    rate: float = 4e-3,
) -> None:
    """Train on examples (input, *targets) from `draw`. One core draws while one learns."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)  # before the fork: a child that inherits the thread pool hangs
    model.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    batches = torch.utils.data.DataLoader(_Stream(draw), batch, num_workers=1)
    started, losses = time.monotonic(), []
    for step, (inputs, *targets) in zip(range(1, steps + 1), batches, strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            outputs = model(inputs.contiguous(memory_format=torch.channels_last))
        value = loss(outputs.float(), *targets)
        optimiser.zero_grad()
        value.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        losses.append(value.item())
        if step % 200 == 0:
            elapsed = time.monotonic() - started
            print(f"step {step}: loss {np.mean(losses[-200:]):.4f}, {elapsed:.0f} s", flush=True)
    model.eval()


def export(model: nn.Module, inputs: int, file: Path) -> None:
    """Write ONNX that takes any size that is a multiple of 64 px."""
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, inputs, 128, 128),),
        file,
        input_names=["planes"],
        dynamic_axes={"planes": {2: "rows", 3: "cols"}},
        dynamo=False,
    )
    halve(file)


def halve(file: Path) -> None:
    """Store a network's large kernels as float16. It still computes in float32."""
    network = onnx.load(file)
    for tensor in network.graph.initializer:
        if np.prod(tensor.dims) > 50_000:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            network.graph.node.insert(0, cast)
    onnx.save(network, file)
