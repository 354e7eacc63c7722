"""The pretrained models: their records, graphs and ONNX Runtime sessions."""
