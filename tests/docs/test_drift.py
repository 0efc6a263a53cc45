"""drift.py notices each kind of drift, and mends it."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PAGE = """# A page

<!-- snippet: a.cu#body -->
```cpp
work();
```

<!-- output: draw ^kept -->
```text
kept 1
```

<!-- picture: draw -->
![A timeline](a.svg)

<!-- snippet: CMakeLists.txt#find -->
```cmake
find_package(a)
```
"""
FILES = {
    "README.md": PAGE,
    "a.cu": "void f() {\n  // [body]\n  work();\n  // [/body]\n}\n",
    "CMakeLists.txt": "project(p)\n# [find]\nfind_package(a)\n# [/find]\n",
    "a.svg": "<svg/>\n",
    "draw": '#!/bin/sh\necho kept 1\necho dropped\necho "<svg/>" > "$2"\n',
}


class Drift(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        for name, text in FILES.items():
            (self.root / name).write_text(text)
        (self.root / "draw").chmod(0o755)

    def drift(self, *arguments: str) -> tuple[int, str]:
        script = Path(__file__).with_name("drift.py")
        command = [sys.executable, str(script), f"--root={self.root}", f"--bin={self.root}"]
        done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
        return done.returncode, done.stdout

    def edit(self, name: str, old: str, new: str) -> None:
        path = self.root / name
        path.write_text(path.read_text().replace(old, new))

    def test_each_drift_is_named_and_mended(self) -> None:
        self.assertEqual(self.drift(), (0, ""))
        for name, old, new, line in [
            ("CMakeLists.txt", "(a)", "(b)", 16),
            ("a.cu", "work();", "rest();\n  play();", 3),
            ("draw", "kept 1", "kept 2", 9),
            ("draw", "<svg/>", "<svg></svg>", 14),
        ]:
            self.edit(name, old, new)
            status, printed = self.drift()
            self.assertEqual(status, 1)
            self.assertTrue(printed.startswith(f"README.md:{line}: "), printed)
            self.assertEqual(self.drift("--update"), (0, ""))
            self.assertEqual(self.drift(), (0, ""))
        mended = PAGE.replace("work();", "rest();\nplay();").replace("kept 1", "kept 2").replace("(a)", "(b)")
        self.assertEqual((self.root / "README.md").read_text(), mended)

    def test_a_lost_region_is_not_mended(self) -> None:
        self.edit("a.cu", "[/body]", "")
        status, printed = self.drift("--update")
        self.assertEqual(status, 1)
        self.assertIn("a.cu has no lines between", printed)
        self.assertEqual((self.root / "README.md").read_text(), PAGE)


if __name__ == "__main__":
    unittest.main()
