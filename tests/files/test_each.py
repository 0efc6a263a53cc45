"""`sluice run --each` on folders."""

import os
import pty
import select
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BINARY, ENVIRONMENT, GPU, HAS_TIFF, InFolder, cv2, main, noise, np

EXTENSIONS = [".png", ".jpg", ".bmp", ".pnm", ".npy"] + [".tif"] * HAS_TIFF


class Each(InFolder):
    def pictures(self, count: int, name: str = "in", damaged_every: int = 0) -> tuple[list[Path], set[Path]]:
        """Of mixed sizes and formats. Returns all, and those that are damaged."""
        (self.folder / name).mkdir()
        paths, damaged = [], set()
        for i in range(count):
            path = self.folder / name / f"{i:04}{EXTENSIONS[i % len(EXTENSIONS)]}"
            image = noise((5 + i * 7 % 90, 9 + i * 13 % 110) + (3,) * (i % 7 % 2), seed=i)
            if path.suffix == ".npy":
                np.save(path, image)
            else:
                cv2.imwrite(str(path), image)
            if damaged_every and i % damaged_every == damaged_every - 1:
                os.truncate(path, path.stat().st_size * (i % 5) // 5)
                damaged.add(path)
            paths.append(path)
        return paths, damaged

    def outputs(self, name: str) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}

    def test_2000_files_equal_the_same_done_one_by_one(self) -> None:
        paths, damaged = self.pictures(2000, damaged_every=37)
        done = self.shell("sluice run box:window=3,canny --each in -o 'all/{}.png' --keep-going", 2)
        lines = done.stderr.splitlines()
        self.assertEqual(lines.pop(), "sluice: 54 of 2000 files failed, as named above; 1946 done")
        for path, line in zip(sorted(damaged), lines, strict=True):
            self.assertIn(f"in/{path.name}", line)

        def alone(path: Path) -> None:
            # CUDA would take a quarter of an hour to start so often, and both backends agree.
            line = f"sluice run box:window=3,canny {path} -o one/{path.stem}.png --backend cpu"
            self.shell(line, 2 if path in damaged else 0)

        (self.folder / "one").mkdir()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(alone, paths))
        self.assertEqual(len(self.outputs("all")), 1946)
        self.assertTrue(self.outputs("all") == self.outputs("one"))

    def test_memory_does_not_grow_with_the_number_of_files(self) -> None:
        self.pictures(200, "few", 37)
        self.pictures(2000, "many", 37)
        few, many = (
            self.peak_bytes(f"sluice run canny --each {name} -o 'out/{{}}.png' --keep-going --threads 2", 2)
            for name in ("few", "many")
        )
        # The names take about 1 KiB a file. Keeping each picture would take 11 MB more.
        self.assertLess(many - few, 1800 * 2048 + (16 << 20) * GPU)

    def test_every_pipeline_of_one_array_equals_itself(self) -> None:
        (self.folder / "in").mkdir()
        for i in range(3):
            np.save(self.folder / f"in/{i}.npy", np.floor(noise((20 + i, 8), np.float32) * 9 - 4))
            np.save(self.folder / f"counts{i}.npy", noise((20 + i,), np.uint32))
        for name in "scale:by=2 maxpool swap silu scan select heat kmeans scan,maxpool balanced".split():
            with self.subTest(name):
                inputs = "counts?.npy" if name == "balanced" else "in/*"
                self.shell(f"sluice run {name} --each {inputs} -o 'all/{{}}.npy'")
                last = "counts2" if name == "balanced" else "2"
                self.shell(f"sluice run {name} {inputs[:3] * (last == '2')}{last}.npy -o one.npy")
                self.shell(f"cmp one.npy all/{last}.npy")

    def test_a_printed_result_is_a_line_for_each_file_in_order(self) -> None:
        (self.folder / "in").mkdir()
        for i in range(50):
            np.save(self.folder / f"in/{i:02}.npy", np.full(1 if i % 9 else 300_000, i, np.uint8))
        lines = [f"in/{i:02}.npy\t{i * (1 if i % 9 else 300_000)}" for i in range(50)]
        self.assertEqual(self.shell("sluice run sum --each in").stdout.splitlines(), lines)
        os.truncate(self.folder / "in/27.npy", 1000)
        self.assertEqual(self.shell("sluice run sum --each in", 2).stdout.splitlines(), lines[:27])
        del lines[27]
        self.assertEqual(self.shell("sluice run sum --each --keep-going in", 2).stdout.splitlines(), lines)

    def test_a_damaged_file_stops_the_run(self) -> None:
        self.pictures(300, damaged_every=37)
        error = self.shell("sluice run box --each in -o 'out/{}.png'", 2).stderr
        self.assertRegex(error, r"^sluice: .*in/0036\.\w+: .*\n$")
        self.assertLessEqual({f"{i:04}.png" for i in range(36)}, set(self.outputs("out")))
        self.assertNotIn("0036.png", self.outputs("out"))

    def test_what_is_no_picture_is_passed_over_with_a_count(self) -> None:
        self.pictures(2)
        self.shell("cd in; cp 0000.png .hidden.png; cp 0000.png bare; mkdir inner; echo a b >0000.txt")
        (self.folder / "in/0001.DNG").write_bytes(b"II*\0\x08\0\0\0")
        done = self.shell("sluice run box --each in -o 'out/{}.png'")
        self.assertIn("passed over 4 files", done.stderr)
        self.assertEqual(sorted(self.outputs("out")), ["0000.png", "0001.png", "bare.png"])
        self.shell("rm in/bare; sluice run box --each in -o kept/")
        self.assertEqual(sorted(self.outputs("kept")), ["0000.png", "0001.jpg"])
        self.refused("sluice run box --each in/0000.txt -o 'out/{}.png'", "plain text")

    def test_bad_usage_is_refused_before_any_work(self) -> None:
        self.pictures(2)
        self.shell("cp in/0001.jpg in/0001.jpeg; mkdir empty")
        self.refused("sluice run box --each in -o 'out/{}.png'", "0001.jpeg and in/0001.jpg", "out/0001.png")
        self.refused("sluice run box --each in -o out.png", "put {} in")
        self.refused("sluice run box --each in", "-o 'FOLDER/{}.npy'")
        self.refused("sluice run box --each in -o -", "-o FOLDER/")
        self.refused("sluice run box --each empty -o out/", "no file to do in empty")
        self.refused("sluice run add --each in -o out/", "reads one array")
        self.refused("sluice run box in/0000.png --keep-going -o out.png", "add --each")
        self.refused("sluice run box in -o out/", "--each")
        self.assertEqual(sorted(os.listdir(self.folder)), ["empty", "in"])

    def test_a_bar_counts_files_and_ctrl_c_leaves_only_whole_ones(self) -> None:
        paths, _ = self.pictures(6)
        os.mkfifo(self.folder / "silent")
        screen, terminal = pty.openpty()
        line = [str(BINARY), "run", "box", "--each", *map(str, paths), "silent", "-o", "out/{}.npy"]
        with subprocess.Popen(line, cwd=self.folder, env=ENVIRONMENT, stderr=terminal) as process:
            shown = b""
            while b"left" not in shown and select.select([screen], [], [], 60)[0]:
                shown += os.read(screen, 200)
            while len(list(self.folder.glob("out/0*.npy"))) < 6:
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), -signal.SIGINT)
        self.assertRegex(shown.decode(), r"\[#* *\] \d of 7 files")
        os.close(screen)
        os.close(terminal)
        self.assertEqual(sorted(self.outputs("out")), [f"{i:04}.npy" for i in range(6)])
        self.assertEqual(np.load(self.folder / "out/0005.npy").shape[:2], (40, 74))


if __name__ == "__main__":
    main()
