"""Google's YAMNet, read from its own file and rebuilt as an ONNX graph, without TensorFlow."""
