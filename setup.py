from pathlib import Path
from shutil import copytree

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

NAME = "cabin_monitor"
SHIPPED = ("config", "msg/msg", "rosbags")


class BuildWithShippedFolders(build_py):
    """Copies the shipped folders into the package, where pip and colcon installs both find them."""

    def run(self) -> None:
        super().run()
        if not getattr(self, "editable_mode", False):
            for folder in SHIPPED:
                copytree(folder, Path(self.build_lib, NAME, "share", folder), dirs_exist_ok=True)


def shared_files() -> list[tuple[str, list[str]]]:
    return [
        (f"share/{NAME}/{path.parent}", [str(path)])
        for path in sorted([*Path("config").rglob("*.*"), *Path("launch").glob("*.py")])
    ]


setup(
    name=NAME,
    version="0.1.0",
    description="Per-seat occupant monitoring from cameras, wearables and CAN",
    long_description=Path("README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: [
            "py.typed",
            "replay/pages/*.jinja",
            "vision/aperture_model/*",
            "estimators/bundles/*/*",
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared_files(),
    ],
    install_requires=[
        "ai-edge-litert>=2.0",
        "av>=17",
        "bleak>=1.0",
        "cantools>=40",
        "dynamixel-sdk>=3.8",
        "fitdecode>=0.10",
        "foxglove-sdk>=0.30",
        "jinja2>=3.1",
        "mcap>=1.6",
        "numpy>=1.26",
        "onnx>=1.16",  # Rebuilds two downloaded models.
        "onnxruntime>=1.20",
        "opencv-python-headless>=4.11",
        "pillow>=10.3",
        "pip",  # Downloads the face models.
        "platformdirs>=4",
        "pydantic>=2.9",
        "pyelftools>=0.30",
        "pyrage>=1.2",
        "python-can>=4.5",
        "python-dateutil>=2.8",
        "pyyaml>=6",
        "rich>=13",
        "rosbags>=0.11.9",
        "rosbags-image>=0.10.4",
        "typer>=0.35",
    ],
    extras_require={
        "train": [
            "huggingface-hub",
            "matplotlib>=3.8",
            "safetensors",
            "scikit-learn>=1.4",
            "torch>=2.4",
        ],
        "cluster": ["distributed"],
        "mf4": ["asammdf"],
        "dev": [
            "asammdf",
            "distributed",
            "bumble",
            "hypothesis",
            "import-linter",
            "mypy",
            "psutil",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
            "types-python-dateutil",
            "websockets",
        ],
    },
    entry_points={
        "console_scripts": [
            "cabin-monitor = cabin_monitor.cli.main:main",
            "cabin-monitor-node = cabin_monitor.ros.host:main",
            "cabin-monitor-play = cabin_monitor.ros.player:main",
        ]
    },
    cmdclass={"build_py": BuildWithShippedFolders},
)
