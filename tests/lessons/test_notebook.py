"""Runs the notebook's cells in IPython. SLUICE_BUILD_DIR keeps them from installing anything."""

import importlib
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path

NOTEBOOK = Path(__file__).resolve().parents[2] / "examples" / "lessons" / "lessons.ipynb"


class Notebook(unittest.TestCase):
    def test_cells_show_fourteen_lessons_and_grade_an_exercise(self) -> None:
        self.assertIn("SLUICE_BUILD_DIR", os.environ)
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        os.environ["IPYTHONDIR"] = home.name
        os.chdir(NOTEBOOK.parent)
        shell = importlib.import_module("IPython").InteractiveShell.instance()
        shell.display_formatter.active_types = shell.display_formatter.format_types
        self.addCleanup(shell.history_manager.end_session)

        with importlib.import_module("IPython.utils.capture").capture_output() as captured:
            for cell in json.loads(NOTEBOOK.read_text(encoding="utf-8"))["cells"]:
                if cell["cell_type"] == "code":
                    shell.run_cell("".join(cell["source"])).raise_error()

        pictures = [shown.data.get("image/svg+xml", "") for shown in captured.outputs]
        self.assertEqual(sum("simulated for" in picture for picture in pictures), 13)
        self.assertEqual(sum("measured on" in picture for picture in pictures), 1)
        self.assertEqual(captured.stdout.count("Claims, with times simulated"), 14)
        self.assertIn("exercises/03_streams.cu", captured.stdout)
        self.assertIn("Exercise 3 does not pass yet", captured.stdout)


if __name__ == "__main__":
    try:
        importlib.import_module("IPython")
    except ImportError:
        print("skipped: IPython is not installed (Debian: python3-ipython)")
        sys.exit(77)
    unittest.main()
