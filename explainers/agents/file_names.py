"""The files in an agent's folder. The web process imports this."""

DESCRIPTION = "agent.json"
WEIGHTS, ONNX, Q_TABLE = "weights.safetensors", "policy.onnx", "q_table.npy"
NORMALIZER = "normalizer.safetensors"
