"""Opens an ONNX model on one thread, with ONNX Runtime's telemetry off."""

import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import.
import onnxruntime

_GPU = "CUDAExecutionProvider"


def open_model(model: Path | bytes, *, heavy: bool = False) -> Any:
    """A `heavy` one goes to the GPU, if there is one; for the others the trip costs too much."""
    gpu = heavy and _GPU in onnxruntime.get_available_providers()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model, options, providers=[_GPU] * gpu + ["CPUExecutionProvider"]
    )
