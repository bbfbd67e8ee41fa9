"""Rebuilds two networks as ONNX from the files in which their makers publish the weights."""

import io
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from elftools.elf.elffile import ELFFile

from cabin_monitor.core.pixels import Array
from cabin_monitor.vision.onnx_graph import Graph


def yunet(library: bytes) -> bytes:
    """From libfacedetection's arrays. The library is read as data and never loaded.

    BGR from 0 to 255 in. Out, per stride of 8, 16 and 32: class and object logits, box, points.
    """
    elf: Any = ELFFile(io.BytesIO(library))
    symbols = {one.name: one for one in elf.get_section_by_name(".dynsym").iter_symbols()}
    graph = Graph()

    def array(name: str) -> Array:
        start = next(elf.address_offsets(symbols[name]["st_value"]))
        return np.frombuffer(library, "<f4", symbols[name]["st_size"] // 4, start)

    def unit(inputs: str, name: str, *, last: bool = False) -> str:
        size = len(bias := array(f"{name}_pw_bias"))
        mixed = graph.add("Conv", inputs, array(f"{name}_pw_weight").reshape(size, -1, 1, 1), bias)
        kernels = array(f"{name}_dw_weight").reshape(9, size).T.reshape(size, 1, 3, 3)
        out = graph.add("Conv", mixed, kernels, array(f"{name}_dw_bias"), group=size, pads=[1] * 4)
        return out if last else graph.add("Relu", out)

    first = (
        array("backbone__model0_pw_weight")
        .reshape(16, 32)[:, :27]
        .reshape(16, 3, 3, 3)
        .transpose(0, 3, 1, 2)
    )
    bias = array("backbone__model0_pw_bias")
    features = graph.add("Conv", "image", first, bias, strides=[2, 2], pads=[1] * 4)
    features, levels = unit(graph.add("Relu", features), "backbone__model0_dp"), []
    for stage in range(1, 6):
        if stage != 2:
            features = graph.add("MaxPool", features, kernel_shape=[2, 2], strides=[2, 2])
        features = unit(
            unit(features, f"backbone__model{stage}_dp1"), f"backbone__model{stage}_dp2"
        )
        levels.append(features)
    outputs: list[str] = []
    for level in (2, 1, 0):
        if level < 2:
            doubled = graph.add("Resize", features, "", np.array([1, 1, 2, 2], np.float32))
            features = graph.add("Add", doubled, levels[level + 2])
        features = unit(features, f"neck__lateral_convs__{level}")
        heads = [
            f"bbox_head__multi_level_{head}__{level}" for head in ("cls", "obj", "bbox", "kps")
        ]
        outputs.insert(
            0, graph.add("Concat", *(unit(features, h, last=True) for h in heads), axis=1)
        )
    return graph.saved([1, 3, "height", "width"], outputs)


def identity_resnet(stored: bytes) -> bytes:
    """From dlib's file. RGB of 150 px in, less its mean and over 256; 128 numbers out."""
    graph, tensors = Graph(), _dlib_tensors(stored)

    def layer(inputs: str, kernel: int, stride: int) -> str:
        """A convolution, with the affine layer that follows it folded in."""
        weights, (gain, offset) = next(tensors), next(tensors).reshape(2, -1)
        kernels = weights[: -len(gain)].reshape(len(gain), -1, kernel, kernel)
        folded = kernels * gain[:, None, None, None], weights[-len(gain) :] * gain + offset
        return graph.add("Conv", inputs, *folded, strides=[stride] * 2, pads=[int(stride == 1)] * 4)

    def padded(inputs: str, channels: int, side: int) -> str:
        return graph.add("Pad", inputs, np.array([0, 0, 0, 0, 0, channels, side, side]))

    features = graph.add("Relu", layer("image", 7, 2))
    features = graph.add("MaxPool", features, kernel_shape=[3, 3], strides=[2, 2])
    side, channels = 35, 32
    for width, blocks in ((32, 3), (64, 4), (128, 3), (256, 3), (256, 1)):
        for block in range(blocks):
            shrinks = block == 0 and width > 32
            branch = layer(graph.add("Relu", layer(features, 3, 1 + shrinks)), 3, 1)
            if shrinks:  # dlib adds tensors of different sizes as if they had zeros at their ends.
                pooled = graph.add("AveragePool", features, kernel_shape=[2, 2], strides=[2, 2])
                features, branch = (
                    padded(pooled, width - channels, 0),
                    padded(branch, 0, 1 - side % 2),
                )
                side, channels = side // 2, width
            features = graph.add("Relu", graph.add("Add", branch, features))
    pooled = graph.add("Flatten", graph.add("GlobalAveragePool", features))
    identity = graph.add("MatMul", pooled, next(tensors).reshape(256, 128))
    return graph.saved(["batch", 3, 150, 150], [identity])


def _dlib_tensors(stored: bytes) -> Iterator[Array]:
    """Each follows its layer's name as a version, four sizes and the floats."""
    for name in re.finditer(rb"con_4|affine_|fc_2", stored):
        place, numbers = name.end(), []
        for _ in range(7 if name[0] == b"fc_2" else 5):
            length = stored[place]
            numbers.append(int.from_bytes(stored[place + 1 : place + 1 + length], "little"))
            place += 1 + length
        yield np.frombuffer(stored, "<f4", math.prod(numbers[-4:]), place)
