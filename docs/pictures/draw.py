"""Makes the manual's pictures again. It needs Pillow, and for the Python page the package and matplotlib.

    python docs/pictures/draw.py path/to/btspace [PAGE…]

The title of a picture, as in `![…](tube.png "out/clears_wall.png")`, names a file that the blocks above it write.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PICTURE = re.compile(r'\]\((\S+\.png) "(\S+)"\)')
MOST_WIDTH = 1600


def run_block(block: str, btspace: Path, folder: Path) -> None:
    info, body = block.split("\n", 1)
    if written := re.search(r"(file|append)=(\S+)", info):
        with (folder / written[2]).open("w" if written[1] == "file" else "a", encoding="utf-8") as file:
            file.write(body + "\n")
    elif info == "python":
        with (folder / "page.py").open("a", encoding="utf-8") as file:
            file.write(body)
    elif info in ("sh", "console"):
        for arguments in re.findall(r"^(?:\$ )?btspace (.*)", body, re.MULTILINE):
            subprocess.run(f"{shlex.quote(str(btspace))} {arguments}", shell=True, cwd=folder, capture_output=True)


def shrink(source: Path, target: Path) -> None:
    image = Image.open(source).convert("RGB")
    image.thumbnail((MOST_WIDTH, image.height), Image.Resampling.BOX)
    image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(target, optimize=True)


def draw(page: Path, btspace: Path, folder: Path) -> None:
    shutil.copytree(ROOT / "examples", folder / "examples")
    parts = page.read_text("utf-8").split("```")
    done = 0
    for at in range(0, len(parts), 2):
        for target, source in PICTURE.findall(parts[at]):
            for block in parts[done + 1 : at : 2]:
                run_block(block, btspace, folder)
            done = at
            if (folder / "page.py").exists():
                subprocess.run([sys.executable, "page.py"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
            shrink(folder / source, page.parent / target)


if __name__ == "__main__":
    for page in map(Path, sys.argv[2:] or [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]):
        with tempfile.TemporaryDirectory() as folder:
            draw(page, Path(sys.argv[1]).resolve(), Path(folder))
