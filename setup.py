import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "docrnn/__init__.py").read_text("utf-8"))[0]

EXTRAS = {
    "gpu": ["tensorflow[and-cuda]"],
    "s3": ["smart_open[s3]"],
    "excel": ["openpyxl>=3.1"],
    "parquet": ["pyarrow>=17"],
    "plot": ["matplotlib>=3.8", "plotly>=6"],
    "langchain": ["langchain-core>=0.3"],
    "dask": ["dask[array,distributed]>=2025.1"],
    "teacher": ["huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"],
}
EXTRAS["minilm"] = EXTRAS["teacher"]
EXTRAS["benchmarks"] = [*EXTRAS["plot"], "bm25s", "filelock", "psutil"]
EXTRAS["test"] = [
    *EXTRAS["benchmarks"],
    *EXTRAS["dask"],
    *EXTRAS["excel"],
    *EXTRAS["parquet"],
    *EXTRAS["langchain"],
    *EXTRAS["s3"],
    *EXTRAS["teacher"],
    "hypothesis",
    "jupytext",
    "moto[server]",
    "pandas",
    "pytest",
]
EXTRAS["lint"] = ["import-linter", "mypy", "ruff"]

setup(
    name="docrnn",
    version=VERSION,
    description="Document vectors from a recurrent language model: a drop-in for Doc2Vec",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=["docrnn", "docrnn.*"]),
    package_data={"docrnn": ["py.typed", "tokenizer.toml"]},
    install_requires=[
        "chardet>=7.4",
        "gensim>=4.4",
        "h5py>=3.14",
        "keras>=3.10",
        "numpy>=2.0",
        "PyStemmer>=2.2.0.3",
        "rapidfuzz>=3.10",
        "regex",
        "scikit-learn>=1.6",
        "scipy>=1.13",
        "smart_open>=7.1",
        "tensorflow>=2.20",
        "threadpoolctl>=3.5",
        "tqdm>=4.66",
    ],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["docrnn = docrnn.cli:main"]},
    classifiers=[
        "Programming Language :: Python :: 3",
        "Topic :: Text Processing :: Linguistic",
        "Typing :: Typed",
    ],
)
