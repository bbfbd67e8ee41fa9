"""ImageNet networks from the Hugging Face hub, rebuilt as ONNX that gives an image's embedding."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.vision.onnx_graph import Graph

_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class _Builder:
    """Follows the names of timm's weights."""

    def __init__(self, weights: dict[str, Array]) -> None:
        self.graph, self._weights = Graph(), weights
        shape = (1, 3, 1, 1)
        scaled = self.graph.add(
            "Mul", "image", (1 / 255 / _DEVIATION).reshape(shape).astype(np.float32)
        )
        self.image = self.graph.add(
            "Sub", scaled, (_MEAN / _DEVIATION).reshape(shape).astype(np.float32)
        )

    def has(self, name: str) -> bool:
        return any(key.startswith(f"{name}.") for key in self._weights)

    def numbered(self, prefix: str, first: int = 0) -> Iterator[str]:
        return itertools.takewhile(self.has, (f"{prefix}{n}" for n in itertools.count(first)))

    def size(self, name: str) -> tuple[int, ...]:
        return self._weights[f"{name}.weight"].shape

    def conv(self, inputs: str, name: str, norm: str = "", stride: int = 1, act: str = "") -> str:
        kernels = self._weights[f"{name}.weight"]
        bias = [self._weights[key] for key in [f"{name}.bias"] if key in self._weights]
        group = len(kernels) if name.endswith("_dw") else 1
        pads = [kernels.shape[2] // 2] * 4
        out = self.graph.add(
            "Conv", inputs, kernels, *bias, strides=[stride] * 2, pads=pads, group=group
        )
        return self.act(self.norm(out, norm) if norm else out, act)

    def norm(self, inputs: str, name: str) -> str:
        parts = (
            self._weights[f"{name}.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        return self.graph.add("BatchNormalization", inputs, *parts)

    def act(self, inputs: str, name: str) -> str:
        if name in {"hardswish", "silu"}:
            return self.graph.add("Mul", inputs, self.gate(inputs, hard=name == "hardswish"))
        return self.graph.add("Relu", inputs) if name else inputs

    def gate(self, inputs: str, *, hard: bool) -> str:
        return (
            self.graph.add("HardSigmoid", inputs, alpha=1 / 6)
            if hard
            else self.graph.add("Sigmoid", inputs)
        )

    def stem(self, conv: str, norm: str) -> str:
        features = self.conv(self.image, conv, norm, 2, "relu")
        return self.graph.add(
            "MaxPool", features, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4
        )


def _resnet(net: _Builder) -> str:
    features = net.stem("conv1", "bn1")
    for layer in net.numbered("layer", 1):
        for number, block in enumerate(net.numbered(f"{layer}.")):
            stride, depth = 1 + (number == 0 and layer != "layer1"), 2 + net.has(f"{block}.conv3")
            branch = features
            for n in range(1, depth + 1):
                step, act = stride if n == depth - 1 else 1, "relu" if n < depth else ""
                branch = net.conv(branch, f"{block}.conv{n}", f"{block}.bn{n}", step, act)
            if net.has(f"{block}.downsample"):
                features = net.conv(
                    features, f"{block}.downsample.0", f"{block}.downsample.1", stride
                )
            features = net.act(net.graph.add("Add", branch, features), "relu")
    return features


def _densenet(net: _Builder) -> str:
    def after_norm(inputs: str, layer: str, number: str) -> str:
        return net.conv(
            net.act(net.norm(inputs, f"{layer}.norm{number}"), "relu"), f"{layer}.conv{number}"
        )

    features = net.stem("features.conv0", "features.norm0")
    for block in net.numbered("features.denseblock", 1):
        for layer in net.numbered(f"{block}.denselayer", 1):
            grown = after_norm(after_norm(features, layer, "1"), layer, "2")
            features = net.graph.add("Concat", features, grown, axis=1)
        if net.has(transition := block.replace("denseblock", "transition")):
            narrowed = after_norm(features, transition, "")
            features = net.graph.add("AveragePool", narrowed, kernel_shape=[2, 2], strides=[2, 2])
    return net.act(net.norm(features, "features.norm5"), "relu")


def _mobile(net: _Builder, strides: tuple[int, ...], relu_stages: int | None) -> str:
    """EfficientNet; or, with `relu_stages`, MobileNetV3."""
    hard = relu_stages is not None
    smooth = "hardswish" if hard else "silu"
    features, width = net.conv(net.image, "conv_stem", "bn1", 2, smooth), net.size("conv_stem")[0]
    for place, stage in enumerate(net.numbered("blocks.")):
        act = "relu" if place < (relu_stages or 0) else smooth
        for number, block in enumerate(net.numbered(f"{stage}.")):
            if net.has(f"{block}.conv"):
                return net.conv(features, f"{block}.conv", f"{block}.bn1", act=act)
            expands, stride, branch = (
                net.has(f"{block}.conv_pwl"),
                1 if number else strides[place],
                features,
            )
            if expands:
                branch = net.conv(branch, f"{block}.conv_pw", f"{block}.bn1", act=act)
            branch = net.conv(branch, f"{block}.conv_dw", f"{block}.bn{1 + expands}", stride, act)
            if net.has(f"{block}.se"):
                pooled = net.graph.add("GlobalAveragePool", branch)
                squeezed = net.conv(pooled, f"{block}.se.conv_reduce", act="relu" if hard else act)
                gate = net.gate(net.conv(squeezed, f"{block}.se.conv_expand"), hard=hard)
                branch = net.graph.add("Mul", branch, gate)
            last = f"{block}.conv_pwl" if expands else f"{block}.conv_pw"
            branch = net.conv(branch, last, f"{block}.bn{2 + expands}")
            skips, width = stride == 1 and width == net.size(last)[0], net.size(last)[0]
            features = net.graph.add("Add", branch, features) if skips else branch
    return net.conv(features, "conv_head", "bn2", act=smooth)


BACKBONES: dict[str, tuple[str, Callable[[_Builder], str]]] = {
    "mobilenetv3_small": (
        "mobilenetv3_small_100.lamb_in1k",
        partial(_mobile, strides=(2, 2, 2, 1, 2), relu_stages=2),
    ),
    "mobilenetv3_large": (
        "mobilenetv3_large_100.ra_in1k",
        partial(_mobile, strides=(1, 2, 2, 2, 1, 2), relu_stages=3),
    ),
    "efficientnet_b0": (
        "efficientnet_b0.ra_in1k",
        partial(_mobile, strides=(1, 2, 2, 2, 1, 2, 1), relu_stages=None),
    ),
    "resnet18": ("resnet18.a1_in1k", _resnet),
    "resnet50": ("resnet50.a1_in1k", _resnet),
    "densenet121": ("densenet121.ra_in1k", _densenet),
}


@cache
def backbone(name: str, side: int = 224) -> bytes:
    """It takes RGB from 0 to 255, `side` pixels square."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    if name not in BACKBONES:
        raise InputError(f"the backbone must be one of {', '.join(BACKBONES)}, not '{name}'")
    repository, build = BACKBONES[name]
    try:
        path = Path(hf_hub_download(f"timm/{repository}", "model.safetensors"))
    except Exception as error:  # The hub's client has errors of its own, and of its HTTP library.
        raise InputError(
            f"cannot get timm/{repository} from the Hugging Face hub: {error}"
        ) from error
    net = _Builder(load_file(path))
    embedding = net.graph.add("Flatten", net.graph.add("GlobalAveragePool", build(net)))
    return net.graph.saved(["batch", 3, side, side], [embedding])
