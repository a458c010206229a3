"""tidy.py BUILD JOBS [COMPILER_OPTION...]: runs clang-tidy on the files named on standard input.

A pass is recorded with a hash of each file that clang read for it. A source is skipped while those
files, its compile command, the checks and clang-tidy itself are the same.
"""

import functools
import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
STARTED = time.time()


@functools.cache
def hash_of(file: str) -> str | None:
    """None if the file is gone, or has changed during this run, perhaps after clang read it."""
    path = Path(file)
    if not path.is_file():
        return None
    contents = path.read_bytes()
    return hashlib.sha256(contents).hexdigest() if path.stat().st_mtime < STARTED else None


class Checker:
    def __init__(self, build: Path, options: list[str]) -> None:
        self.build = build
        self.folder = build / "tidy"
        self.folder.mkdir(exist_ok=True)
        # A file with no command of its own, such as a header, borrows one from a file of a like
        # name. It must not be nvcc's.
        commands = [
            c
            for c in json.loads((build / "compile_commands.json").read_text())
            if c["file"].endswith(".cpp")
        ]
        (self.folder / "compile_commands.json").write_text(json.dumps(commands))
        self.commands = commands
        self.tidy = [
            TIDY,
            "-p",
            str(self.folder),
            "--quiet",
            *(f"--extra-arg={option}" for option in options),
        ]

    def record_of(self, source: Path) -> Path:
        own = [command for command in self.commands if command["file"] == str(source)]
        settings = [hash_of(str(folder / ".clang-tidy")) for folder in source.parents]
        key = json.dumps(
            [
                str(source),
                own or self.commands,
                settings,
                self.tidy,
                hash_of(shutil.which(TIDY) or TIDY),
            ]
        )
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def passes(self, file: str) -> bool:
        source = Path(file).resolve()
        record = self.record_of(source)
        if record.exists() and all(
            hash_of(name) == known for name, known in json.loads(record.read_text()).items()
        ):
            return True

        rule = record.with_suffix(".d")
        done = subprocess.run(
            [*self.tidy, f"--extra-arg=-Wp,-MD,{rule}", source], capture_output=True, text=True
        )
        print(done.stdout + done.stderr, end="", flush=True)
        if done.returncode != 0:
            return False
        read = shlex.split(rule.read_text().replace("\\\n", " ").partition(": ")[2])
        hashes = {name: hash_of(name) for name in (str(self.build / name) for name in read)}
        if all(hashes.values()):
            rule.write_text(json.dumps(hashes))
            rule.replace(record)
        return True


def main() -> int:
    build, jobs, *options = sys.argv[1:]
    checker = Checker(Path(build), options)
    with ThreadPoolExecutor(int(jobs)) as pool:
        passed = list(pool.map(checker.passes, sys.stdin.read().splitlines()))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
