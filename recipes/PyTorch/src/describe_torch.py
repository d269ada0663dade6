"""Prints, as the JSON that the Adopt easyblock reads, how to compile against this Python's PyTorch."""

import json
import sys
from pathlib import Path

import torch


def find_include_dir(package: Path, library_dir: Path) -> Path:
    # Wheels and Debian have the headers in the package; conda-forge has them in the environment.
    for folder in (package / "include", library_dir.parent / "include"):
        if (folder / "torch" / "library.h").is_file():
            return folder
    sys.exit(f"PyTorch in {package} has no C++ headers; on Debian, install libtorch-dev")


def main() -> None:
    package = Path(torch.__file__).parent
    # Debian and conda fill torch/lib with links. The libraries' own dependencies lie beside the targets.
    library_dir = (package / "lib" / "libc10.so").resolve(strict=True).parent
    variables = {
        "PYTORCH_INCLUDE_DIR": str(find_include_dir(package, library_dir)),
        "PYTORCH_LIBRARY_DIR": str(library_dir),
        "PYTORCH_CXX11_ABI": str(int(torch.compiled_with_cxx11_abi())),
        "PYTORCH_CUDA_VERSION": torch.version.cuda or "none",
    }
    print(json.dumps({"version": str(torch.__version__), "vars": variables, "paths": {}}))


if __name__ == "__main__":
    main()
