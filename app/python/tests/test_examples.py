"""The examples, and the code in the manual."""

import re
import subprocess
import sys
from pathlib import Path

from sample_site import X, Y

EXAMPLES = Path(__file__).parents[1] / "examples"
MANUAL = Path(__file__).parents[3] / "docs" / "python.md"


def run_example(folder, name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], cwd=folder, text=True)


def test_viewpoints_renders_each_view_of_a_table_or_of_a_ring(site, tmp_path):
    (tmp_path / "views.csv").write_text(f"name,x,y,target_x,target_y\n../The gate,{X},{Y},{X + 300},{Y + 200}\n")
    output = run_example(tmp_path, "viewpoints.py", site / "dem.asc", "--views", "views.csv", "--size", "64", "48")
    assert re.fullmatch(r"viewpoints/01-+the-gate.png: 1\.[1-3] square km .*\n", output)
    run_example(tmp_path, "viewpoints.py", site / "dem.asc", "--output", "ring", "--size", "32", "24")
    assert len({path.read_bytes() for path in (tmp_path / "ring").iterdir()}) == 8


def test_the_fleet_drives_on_the_demo(tmp_path):
    assert "Moved 1000 vehicles" in run_example(tmp_path, "fleet.py", "--seconds", "0.2", "--size", "64", "48")
    assert (tmp_path / "fleet.png").read_bytes().startswith(b"\x89PNG")


def test_the_manuals_code_runs(tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", MANUAL.read_text(), re.DOTALL | re.MULTILINE)
    code = "\n".join(blocks)
    # Large pictures would only make the test slow.
    code = re.sub(r"size=\(\d+, \d+\)", "size=(24, 16), samples=1", code)
    assert "scene.render" in code
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
