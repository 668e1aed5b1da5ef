"""Real projects whose one test fails, each with a wrong and a right fix."""

import subprocess
import sys
import venv
import zipfile
from dataclasses import dataclass
from importlib.metadata import distribution

from programs import need
from unit.shadow.rig import put

BUG, WRONG, RIGHT = "a - b", "a * b", "a + b"


@dataclass(frozen=True)
class Project:
    source: str
    check: str
    wrong_output: str  # what the test runner says of the wrong fix


def python(root, environment=None, finder=False):
    """With `finder`, setuptools installs an import hook in place of a path."""
    layout = '[tool.setuptools]\npackages = ["calc"]\npackage-dir = {calc = "src/calc"}\n' if finder else ""
    put(
        root,
        {
            "pyproject.toml": f'[project]\nname = "calc"\nversion = "1"\n{layout}',
            "src/calc/__init__.py": f"def add(a, b):\n    return {BUG}\n",
            "tests/test_add.py": "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n",
        },
    )
    environment = environment or root / ".venv"
    venv.create(environment, symlinks=True)
    site = next(environment.glob("lib/*/site-packages"))
    # The real editable wheel, unpacked as pip would, and pytest without its plugins: no network is needed.
    build = "import sys, setuptools.build_meta as b; b.build_editable(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, environment], cwd=root, check=True, capture_output=True)
    with zipfile.ZipFile(next(environment.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        installed = distribution(name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            (site / top).symlink_to(installed.locate_file(top))
    return Project("src/calc/__init__.py", "python -m pytest", "assert 6 == 5")


def node(root):
    """A workspace, so the test reaches the source through a link in node_modules."""
    put(
        root,
        {
            "package.json": '{"workspaces": ["calc"], "scripts": {"test": "node --test"}}',
            "calc/package.json": '{"name": "calc", "version": "1.0.0"}',
            "calc/index.js": f"exports.add = (a, b) => {BUG};\n",
            "add.test.js": 'const { add } = require("calc");\n'
            'require("node:test")("adds", () => require("node:assert").strictEqual(add(2, 3), 5));\n',
        },
    )
    install = [need("npm"), "install", "--offline", "--no-audit", "--no-update-notifier"]
    subprocess.run(install, cwd=root, check=True, capture_output=True)
    return Project("calc/index.js", "npm test", "6 !== 5")


def rust(root):
    """Built once by the user, so that target/ holds the original code."""
    put(
        root,
        {
            ".gitignore": "/target\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
            "[lib]\ndoctest = false\n",
            "src/lib.rs": f"pub fn add(a: i32, b: i32) -> i32 {{\n    {BUG}\n}}\n\n"
            "#[test]\nfn adds() {\n    assert_eq!(add(2, 3), 5);\n}\n",
        },
    )
    subprocess.run(
        [need("cargo"), "test", "--no-run", "--offline"], cwd=root, check=True, capture_output=True
    )
    return Project("src/lib.rs", "cargo test", "left: 6")
