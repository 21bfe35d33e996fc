"""An ONNX graph for a BERT encoder that was published as safetensors alone."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import numpy_helper, parser
from safetensors.numpy import load_file


def bert_graph(file: Path, config: dict[str, Any]) -> bytes:
    """A graph from (texts, pieces) ids, with no padding, to (texts, pieces, width) states."""
    stored = {
        # Some versions of transformers save a norm's weight and bias as gamma and beta.
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): array
        for key, array in load_file(file).items()
    }
    constants: list[np.ndarray] = []

    def constant(*keys: str, transposed: bool = False) -> str:
        array = np.concatenate([stored[key] for key in keys], dtype=np.float32)
        constants.append(array.T if transposed else array)
        return f"c{len(constants) - 1}"

    def matrix(*layers: str) -> str:
        return constant(*(f"{layer}.weight" for layer in layers), transposed=True)

    def bias(*layers: str) -> str:
        return constant(*(f"{layer}.bias" for layer in layers))

    def norm(part: str) -> str:
        return f"{constant(f'{part}.LayerNorm.weight')}, {bias(f'{part}.LayerNorm')}"

    epsilon = f"<epsilon = {float(config.get('layer_norm_eps', 1e-12)):e}>"
    tables = [
        constant(f"embeddings.{t}_embeddings.weight") for t in ("word", "position", "token_type")
    ]
    steps = [
        f"""ids = Cast <to = 6> (input_ids)
        types = Cast <to = 6> (token_type_ids)
        h0, unused = com.microsoft.EmbedLayerNormalization {epsilon}
            (ids, types, {", ".join(tables)}, {norm("embeddings")})"""
    ]
    depth, heads = int(config["num_hidden_layers"]), int(config["num_attention_heads"])
    for n in range(depth):
        layer = f"encoder.layer.{n}"
        qkv = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        mix, wide, out = (f"{layer}.{p}" for p in ("attention.output", "intermediate", "output"))
        steps.append(
            f"""a{n} = com.microsoft.Attention <num_heads = {heads}>
                (h{n}, {matrix(*qkv)}, {bias(*qkv)})
            b{n} = MatMul(a{n}, {matrix(f"{mix}.dense")})
            m{n} = com.microsoft.SkipLayerNormalization {epsilon}
                (b{n}, h{n}, {norm(mix)}, {bias(f"{mix}.dense")})
            w{n} = MatMul(m{n}, {matrix(f"{wide}.dense")})
            g{n} = com.microsoft.BiasGelu(w{n}, {bias(f"{wide}.dense")})
            o{n} = MatMul(g{n}, {matrix(f"{out}.dense")})
            h{n + 1} = com.microsoft.SkipLayerNormalization {epsilon}
                (o{n}, m{n}, {norm(out)}, {bias(f"{out}.dense")})"""
        )
    body = "\n".join(steps)
    model = parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
        bert (int64[texts, pieces] input_ids, int64[texts, pieces] token_type_ids)
            => (float[texts, pieces, width] h{depth}) {{ {body} }}"""
    )
    model.graph.initializer.extend(
        numpy_helper.from_array(array, f"c{n}") for n, array in enumerate(constants)
    )
    return bytes(model.SerializeToString())
