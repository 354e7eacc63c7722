"""The pretrained models: their records, graphs and ONNX Runtime sessions."""

import os

# Both libraries read these as they are imported. ONNX Runtime's own switch comes after its first event.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
