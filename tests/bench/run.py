"""Run the benchmarks and rewrite their blocks in docs/benchmarks.md."""

import argparse
import compileall
import importlib
import inspect
import os
import pickle
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from figures import Figure, Sizes
from page import table, write_topic

HERE = Path(__file__).resolve().parent
TOPICS = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
WITH_PEERS = {"peers", "solving"}


def measure(topic: str, result: Path) -> None:
    sys.path.insert(1, str(HERE.parent))
    module = importlib.import_module(f"bench_{topic}")
    targets = getattr(module, "TARGETS", {})
    figures = {
        name: value if isinstance(value, Figure | Sizes) else Figure(value, target=targets.get(name))
        for name, value in module.run().items()
    }
    if unmeasured := targets.keys() - figures.keys():
        sys.exit(f"bench_{topic}.py has a target for {min(unmeasured)!r}, which it did not measure.")
    result.write_bytes(pickle.dumps((inspect.getdoc(module), figures)))


def run_topic(topic: str, write: bool) -> bool:
    """Each topic has a process of its own, so that none inherits another's memory or environment."""
    began = time.monotonic()
    print(f"\n{topic}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result")
        argv = [sys.executable, HERE / "run.py", topic, "--measure-into", result]
        if subprocess.run(argv, cwd=HERE.parents[1], stdin=subprocess.DEVNULL).returncode:
            return False
        method, figures = pickle.loads(result.read_bytes())
    print(f"{table(figures)}\n{time.monotonic() - began:.0f} s", flush=True)
    if write:
        command = f"python tests/bench/run.py {topic}" + (" --gguf MODEL.gguf" if topic == "solving" else "")
        write_topic(topic, method, figures, command)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"of {', '.join(TOPICS)}; by default all")
    parser.add_argument(
        "--gguf", type=Path, help="the real model for `solving`, which is left out without it"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the figures, and leave the page alone")
    parser.add_argument("--measure-into", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure_into:
        measure(args.topics[0], args.measure_into)
        return
    topics = args.topics or [topic for topic in TOPICS if args.gguf or topic != "solving"]
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)}. The topics are: {', '.join(TOPICS)}")
    if "solving" in topics:
        if not (args.gguf and args.gguf.is_file()):
            parser.error("solving needs --gguf with the path of a model file")
        os.environ["BENCH_GGUF"] = str(args.gguf.absolute())
    if WITH_PEERS.intersection(topics) and subprocess.run(["sh", HERE / "install_peers.sh"]).returncode:
        sys.exit("The peers could not be installed. Name other topics to run without them.")
    # As pip does. Without bytecode, every start would be charged for compiling.
    for folder in (sysconfig.get_path("purelib"), HERE.parents[1] / "server"):
        compileall.compile_dir(folder, quiet=2)
    if failed := [topic for topic in topics if not run_topic(topic, not args.dry_run)]:
        sys.exit(f"Failed, so their figures were left as they were: {', '.join(failed)}")


if __name__ == "__main__":
    main()
