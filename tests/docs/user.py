"""A user's empty home folder, with the Keel of KEEL_PREFIX installed in `~/.local`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

HEADERS = "fstream iostream keel/keel.hpp keel/testing.hpp"


class User:
    def __init__(self, folder):
        self.home = Path(folder)
        self.prefix = self.home / ".local"
        self.prefix.symlink_to(Path(os.environ["KEEL_PREFIX"]).resolve())
        self.library = next(self.prefix.glob("lib*/libkeel.so")).parent
        python = Path(os.environ.get("KEEL_PYTHON", sys.executable))
        self.environment = {
            "CXX": "c++",
            **os.environ,
            "HOME": folder,
            "PATH": f"{self.prefix}/bin:{python.parent}:{os.environ['PATH']}",
            # Tests run as root in containers, on fewer cores than ranks, and stay on this machine.
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
            "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_MCA_mca_base_env_list": "LSAN_OPTIONS=detect_leaks=0",  # As tests/mpi/launch.
        }

    def type(self, commands):
        """What they print. Exits if one fails."""
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", commands],
            cwd=self.home,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(f"{commands}\nfailed with status {done.returncode}:\n{done.stdout}")
        return done.stdout

    def has(self, need):
        is_plain = "-fsanitize" not in os.environ.get("CXXFLAGS", "")  # Else only C++ can load it.
        is_plain = is_plain and self.library.name == "lib"  # As the pages have it.
        return {
            "cuda": lambda: "cuda:" in self.type("keel devices 2> /dev/null"),
            "mpi": lambda: (self.library / "libkeel_mpi.so").exists(),
            "c": lambda: is_plain,
            "mono": lambda: is_plain and shutil.which("mcs"),
            "python": lambda: is_plain and "KEEL_PYTHON" in os.environ,
            "torch": lambda: "yes" in self.type("python3 -c 'import torch' && echo yes || true"),
        }[need]()

    def build(self, declarations, bodies):
        """Makes `./parts`, which runs the body whose number it is given."""
        source = "".join(f"#include <{header}>\n" for header in HEADERS.split()) + declarations
        source += "".join(f"void part_{k}() {{\n{body}}}\n" for k, body in bodies.items())
        cases = "".join(f"case {k}: part_{k}(); return 0;\n" for k in bodies)
        source += f"int main(int, char** v) {{ switch (std::stoi(v[1])) {{\n{cases}}} return 1; }}"
        (self.home / "parts.cpp").write_text(source)
        flags = f"-std=c++20 ${{CXXFLAGS:-}} -O0 -I .local/include -L {self.library}"
        self.type(f"$CXX {flags} parts.cpp -lkeel -Wl,-rpath,{self.library} -o parts")
