import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "docrnn/__init__.py").read_text("utf-8"))[0]
INFERENCE = re.findall(r"(?m)^\w.*", (HERE / "requirements-inference.txt").read_text("utf-8"))

EXTRAS = {
    "gpu": ["tensorflow[and-cuda]>=2.21"],
    "s3": ["smart_open[s3]>=7.3.1"],
    "documents": ["pypdfium2>=5"],
    "excel": ["openpyxl>=3.1"],
    "parquet": ["pyarrow>=17"],
    "plot": ["matplotlib>=3.8", "plotly>=6"],
    "langchain": ["langchain-core>=1.1"],
    "dask": ["dask[array,distributed]>=2025.1"],
    "teacher": [
        "huggingface_hub>=0.30",
        "onnx>=1.18",
        "onnxruntime>=1.22",
        "safetensors>=0.5",
        "tokenizers>=0.21",
    ],
}
EXTRAS["minilm"] = EXTRAS["teacher"]
EXTRAS["benchmarks"] = [*EXTRAS["plot"], "filelock>=3.16", "psutil>=6"]
EXTRAS["test"] = [
    *EXTRAS["benchmarks"],
    *EXTRAS["dask"],
    *EXTRAS["documents"],
    *EXTRAS["excel"],
    *EXTRAS["parquet"],
    *EXTRAS["langchain"],
    *EXTRAS["s3"],
    *EXTRAS["teacher"],
    "flask>=3",
    "hypothesis>=6.120",
    "jupytext>=1.16",
    "langchain-tests>=1.1",
    "moto[server]>=5.1",
    "pandas>=2.2.3",
    "pytest>=8.3",
    "pytest-xdist>=3.6",
    "python-docx>=1.2",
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
    package_data={"docrnn": ["py.typed", "tokenizer.toml", "analysis/map.html"]},
    install_requires=[*INFERENCE, "keras>=3.12", "tensorflow>=2.21"],
    extras_require=EXTRAS,
    entry_points={"console_scripts": ["docrnn = docrnn.cli:main"]},
    classifiers=[
        "Operating System :: MacOS",
        "Operating System :: POSIX :: Linux",
        "Programming Language :: Python :: 3",
        "Topic :: Text Processing :: Linguistic",
        "Typing :: Typed",
    ],
)
