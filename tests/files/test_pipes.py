"""The command in a shell pipeline."""

import gzip

from common import InFolder, cv2, main, noise, np


class Pipes(InFolder):
    def setUp(self) -> None:
        super().setUp()
        self.values = np.floor(noise((300, 300), np.float32) * 9)
        np.save(self.folder / "a.npy", self.values)
        self.total = f"{self.values.sum():.0f}\n"

    def test_every_kind_of_pipe_is_read(self) -> None:
        for line in (
            "cat a.npy | sluice run sum -",
            "cat a.npy | sluice run sum /dev/stdin",
            "sluice run sum - <a.npy",
            "{ echo title; cat a.npy; } >b; { read -r title; sluice run sum -; } <b",
            "gzip -k a.npy; sluice run sum <(zcat a.npy.gz)",
            "mkfifo pipe; (sleep 0.3; cat a.npy >pipe) & sluice run sum pipe",
            "sluice run swap a.npy -o - | sluice run sum - --dtype float32",
            "sluice run swap a.npy -o - | sluice run sum - --dtype float32 --shape 300,300",
        ):
            with self.subTest(line):
                self.assertEqual(self.shell(line).stdout, self.total)

    def test_jobs_that_read_again_or_out_of_order_take_a_pipe(self) -> None:
        np.save(self.folder / "fortran.npy", np.asfortranarray(self.values))
        np.save(self.folder / "half.npy", self.values.astype(np.float16))
        for job in ("kmeans", "heat --device-memory 64KiB", "matmul a.npy", "scan,maxpool"):
            self.shell(f"sluice run {job} a.npy -o expected.npy")
            for name in ("a", "fortran", "half"):
                with self.subTest(job, input=name):
                    self.shell(f"cat {name}.npy | sluice run {job} - -o got.npy && cmp expected.npy got.npy")
        self.assertIn("reads standard input", self.shell("cat a.npy | sluice plan sum -").stdout)
        self.shell("cat half.npy | sluice bench sum - --repeat 1 --json - | grep '\"upload_bytes\": 180000'")

    def test_a_picture_comes_through_a_pipe(self) -> None:
        for name in ("a.png", "a.jpg", "a.bmp"):
            cv2.imwrite(str(self.folder / name), noise((200, 300, 3)))
            self.shell(f"sluice run canny {name} -o one.png; cat {name} | sluice run canny - -o two.png")
            self.shell("cmp one.png two.png")

    def test_one_program_may_write_both_inputs(self) -> None:
        np.save(self.folder / "large.npy", np.ones(5_000_000, np.float32))
        done = self.shell("mkfifo a b; tee a b <large.npy >/dev/null & sluice run add,sum a b")
        self.assertEqual(float(done.stdout), 1e7)
        self.shell("tee a b <large.npy >/dev/null & sluice bench add a b --repeat 1")
        (self.folder / "reads").write_bytes(gzip.compress(b">r\nACGT\n" * 400_000))
        done = self.shell("zcat reads | tee a b >/dev/null & sluice run align a b | uniq -c")
        self.assertEqual(done.stdout.split(), ["400000", "r", "r", "0"])

    def test_a_pipe_takes_no_disk_and_flat_memory(self) -> None:
        line = "head -c {0} /dev/zero | TMPDIR=/missing sluice run sum - --dtype uint8 --shape {0}"
        small, large = (self.peak_bytes(line.format(size)) for size in (200 << 20, 1 << 30))
        self.assertLess(large - small, 140 << 20)

    def test_a_bad_pipe_is_refused_and_leaves_no_output(self) -> None:
        self.refused("head -c 9000 a.npy | sluice run scale - -o b.npy", "input: cut off at byte 9000")
        self.refused("true | sluice run scale - -o b.npy", "it is empty")
        self.refused("true | sluice run add - /dev/stdin -o b.npy", "named twice")
        self.refused("mkfifo silent; sluice run add missing silent -o b.npy", "missing")
        self.refused("sluice run scale silent --chunk x -o b.npy", "--chunk")
        self.assertFalse((self.folder / "b.npy").exists())

    def test_a_signal_ends_the_wait_for_a_pipe(self) -> None:
        self.shell("mkfifo silent; timeout --preserve-status -k 20 1 sluice run sum silent", 143)

    def test_a_file_named_like_standard_input_is_still_read(self) -> None:
        done = self.shell("cp a.npy ./-; sluice run sum -")
        self.assertEqual(done.stdout, self.total)
        self.assertIn("/dev/stdin", done.stderr)


if __name__ == "__main__":
    main()
