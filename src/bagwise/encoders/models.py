"""The pretrained models as records, and where their files come from."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import platformdirs

from bagwise.core.errors import BagwiseError, InputError, bad_file

log = logging.getLogger(__name__)

Device = Literal["cpu", "cuda"]

HUB = "huggingface.co"
GRAPH_VERSION = 1
"""Raise this when a graph's output changes: cached graphs and vectors are keyed by it."""
SHARED_WIDTH = 768
"""The width of SigLIP's space, which images, regions and words share."""
LOGIT_SCALE = 100
"""About the factor that SigLIP learnt between a cosine in that space and log odds."""


@dataclass(frozen=True, kw_only=True)
class Model:
    repository: str
    revision: str
    licence: str
    megabytes: int
    files: tuple[str, ...]
    """The weights first."""
    sha256: str
    """Of the weights. Cached graphs and vectors are keyed by it."""

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


class ModelUnavailableError(BagwiseError):
    """A model is neither on this machine nor to be had from the hub."""

    def __init__(self, message: str, model: Model | None = None) -> None:
        super().__init__(message)
        self.model = model


DINO = Model(
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    licence="Apache-2.0",
    megabytes=88,
    files=("model.safetensors",),
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
SIGLIP = Model(
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    licence="Apache-2.0",
    megabytes=815,
    files=("model.safetensors", "tokenizer.json"),
    sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
)
MINILM = Model(
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    licence="Apache-2.0",
    megabytes=91,
    files=("onnx/model.onnx", "tokenizer.json"),
    sha256="759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
)


def user_cache() -> Path:
    """Where graphs and word vectors are kept for all of a user's projects."""
    return Path(os.environ.get("BAGWISE_CACHE") or platformdirs.user_cache_dir("bagwise"))


def damaged(model: Model, path: Path) -> InputError:
    fix = f"Delete it, and fetch revision {model.revision[:10]} of {model.repository} again"
    return bad_file(path.resolve(), cause="it is damaged, or of another version", fix=fix)


def fetch(model: Model, file: str) -> Path:
    """One of a model's files: from the folder in `BAGWISE_MODELS`, else from the hub, once."""
    if folder := os.environ.get("BAGWISE_MODELS"):
        if not (path := Path(folder, model.name, file)).is_file():
            raise ModelUnavailableError(
                f"{path} is missing. Copy {file} there from https://huggingface.co/{model.repository}, "
                "or unset BAGWISE_MODELS to have it downloaded.",
                model,
            )
        return path

    from huggingface_hub import try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model.repository, file, revision=model.revision), str):
        return Path(cached)
    if file == model.files[0]:
        log.info("Downloading %s (%d MB, %s), once.", model.repository, model.megabytes, model.licence)
    try:
        return _download(model, file)
    except Exception as error:  # The client raises its HTTP library's errors, and those differ by version.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ModelUnavailableError(
            f"{model.repository} could not be downloaded from {_hub_host()} ({cause}). Check the network "
            f"and the free disk space and run again, or set BAGWISE_MODELS to a folder that holds "
            f"{model.name}/{file}.",
            model,
        ) from error


def _download(model: Model, file: str) -> Path:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # The models are public, so only a private mirror is told who asks.
    token: str | bool = (_hub_host() != HUB and os.environ.get("HF_TOKEN")) or False
    # With no network this fails at once, where the download would retry for long.
    with suppress(errors.HfHubHTTPError):
        get_hf_file_metadata(hf_hub_url(model.repository, file, revision=model.revision), token=token)
    return Path(hf_hub_download(model.repository, file, revision=model.revision, token=token))


def _hub_host() -> str:
    """Without any name and password that the address holds."""
    return urlsplit(os.environ.get("HF_ENDPOINT", "")).netloc.rpartition("@")[2] or HUB
