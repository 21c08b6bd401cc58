"""Install seqdeck in a clean environment outside the checkout, and use it there as a new user would.

python -m tests.tools.installs {pip,uv} {wheel,git} [--python PYTHON] [--torch VERSION]

The wheel is built from the working tree, and the git URL gives the last commit.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import pexpect

from seqdeck.engine.tasks import TASKS
from tests.benchmarks.race import scratch
from tests.support.toy import toy_file

ROOT = Path(__file__).parents[2]
LARGEST_WHEEL = 32_000_000


def call(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def install(args):
    """Returns the command."""
    package, torch = f"git+{ROOT.as_uri()}", [f"torch=={args.torch}"] if args.torch else []
    if args.source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", "dist", ROOT)
        [package] = Path("dist").absolute().iterdir()
        print(f"{package.name}: {package.stat().st_size / 1e6:.1f} MB")
        assert package.stat().st_size <= LARGEST_WHEEL
    if args.installer == "uv":
        os.environ |= {"UV_TOOL_DIR": str(Path("tools").absolute()), "UV_TOOL_BIN_DIR": str(Path("env/bin").absolute())}
        call("uv", "tool", "install", "--python", args.python, *(f"--with={one}" for one in torch), package)
    else:
        call(args.python, "-m", "venv", "env")
        call("env/bin/pip", "install", "--no-compile", *torch, package)
    return str(Path("env/bin/seqdeck").absolute())


def use(seqdeck):
    print(*call(seqdeck, "doctor").splitlines()[:4], sep="\n")
    for name, task in TASKS.items():
        print(call(seqdeck, name, task.example)[:100])
        call(seqdeck, "train", name, "--preset", "tiny", "--data", toy_file(name), "--name", f"my-{name}")
        call(seqdeck, "export", f"my-{name}", "--out", f"{name}-bundle", "--precision", "int8")
        assert call(seqdeck, name, task.example, "--model", f"{name}-bundle")
    call(seqdeck, "train", "translate", "--preset", "attention", "--data", toy_file("translate"), "--steps", 3)
    with pexpect.spawn(seqdeck, env=os.environ | {"TERM": "xterm-256color"}, dimensions=(24, 80)) as app:
        app.expect("models are ready")
        app.send("stressed\r")
        app.expect("desserts")
        app.sendcontrol("q")
        app.expect(pexpect.EOF)
    print("It answers, trains, exports and opens the app.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("installer", choices=("pip", "uv"))
    parser.add_argument("source", choices=("wheel", "git"))
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--torch", metavar="VERSION", help="default: the newest")
    args = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)
    with scratch():
        use(install(args))


if __name__ == "__main__":
    main()
