"""Loads an embedding model: through ONNX if it is the default or a copy of it, else PyTorch."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np

from mcp_substrate.inference.embedder import DEFAULT_MODEL
from mcp_substrate.inference.encoder import Encoder, Vectors, native

_TOKENIZER, _GRAPH = "tokenizer.json", "onnx/model.onnx"
_MOST_TOKENS = 512
_MOST_THREADS = 4


def load(name: str) -> Encoder:
    """The model of this name on Hugging Face, or in this folder. It may download for minutes."""
    if name == DEFAULT_MODEL:
        return _onnx(name, _fetch(name, _TOKENIZER), _fetch(name, _GRAPH))
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return _sentence_transformer(name, name)
    # By content, so that moving the folder keeps the vectors and replacing its model does not.
    label = f"folder:{_digest(folder)}"
    # modules.json may ask for a pooling other than the mean.
    if (folder / _GRAPH).is_file() and not (folder / "modules.json").exists():
        return _onnx(label, folder / _TOKENIZER, folder / _GRAPH)
    return _sentence_transformer(label, str(folder))


def is_at_hand(name: str) -> bool:
    """Whether `load` can do without a download."""
    from huggingface_hub import try_to_load_from_cache

    def held(repository: str, file: str) -> bool:
        return isinstance(try_to_load_from_cache(repository, file), str)

    if name == DEFAULT_MODEL:
        return held(name, _TOKENIZER) and held(name, _GRAPH)
    owners = [""] if "/" in name else ["", "sentence-transformers/"]
    return Path(name).expanduser().is_dir() or any(held(o + name, "config.json") for o in owners)


def _fetch(repository: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    held = try_to_load_from_cache(repository, file)
    return Path(held if isinstance(held, str) else hf_hub_download(repository, file))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not hidden:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _tokenizer(path: Path) -> Any:
    """Without the file's own padding and cut, which would drop all after 128 tokens."""
    from tokenizers import Tokenizer

    tokenizer: Any = Tokenizer.from_file(str(path))
    # Both are in use: transformers, and so the sentence-transformers extra, needs one before 1.0.
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _onnx(label: str, tokenizer_path: Path, graph_path: Path) -> Encoder:
    with native:
        # Its official builds report usage to their maker unless told not to before the import.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        tokenizer = _tokenizer(tokenizer_path)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_MOST_THREADS, os.cpu_count() or 1)
        options.log_severity_level = 3
        # Threads that spin between calls would take the cores from Neo4j.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = onnxruntime.InferenceSession(graph_path, options, ["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]
    unknown = tokenizer.token_to_id("[UNK]")

    def encode(texts: list[str], _asking: bool) -> Vectors:
        tokens = [tokenizer.encode(text).ids[:_MOST_TOKENS] for text in texts]
        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for i, some in enumerate(tokens):
            ids[i, : len(some)], mask[i, : len(some)] = some, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {name: inputs[name] for name in wanted})[0]
        pooled: Vectors = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        return pooled

    def reads(text: str) -> bool:
        # An English model spells other scripts out letter by letter, or not at all, and then
        # finds all texts in such a script alike.
        ids = tokenizer.encode(text, add_special_tokens=False).ids
        letters = sum(character.isalpha() for character in text)
        return 2 * ids.count(unknown) < len(ids) and (text.isascii() or 3 * len(ids) < 2 * letters)

    return Encoder(label, encode, reads)


def _sentence_transformer(label: str, source: str) -> Encoder:
    with native:
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise ImportError(
                "it needs the extra; in the clone, run pip install '.[sentence-transformers]'"
            ) from None
    model = SentenceTransformer(source)

    def encode(texts: list[str], asking: bool) -> Vectors:
        method = model.encode_query if asking else model.encode_document
        return np.asarray(method(texts, show_progress_bar=False), np.float32)

    return Encoder(label, encode)
