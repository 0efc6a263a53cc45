"""Configuring with toolkits and GPUs that this machine need not have."""

import re
import unittest

from stand_ins import NVCC, ROOT, WithStandIns, needs_nvcc

LIBRARY_ALONE = [f"-DSLUICE_{name}=OFF" for name in ("BUILD_COMMAND", "BUILD_EXAMPLES", "BUILD_TESTS", "MPI")]
MISMATCH = """echo "Failed to initialize NVML: Driver/library version mismatch"
echo "NVML library version: 570.124"
exit 18"""


class Configure(WithStandIns):
    def toolkit(self, version: str, codes: str, otherwise: str = "exit 0") -> str:
        """A stand-in for nvcc, as the option that names it."""
        script = f"""case $1 in
          --version) echo "Cuda compilation tools, release {version}, V{version}.89" ;;
          --list-gpu-code) printf 'sm_%s\\n' {codes} ;;
          *) {otherwise} ;;
        esac"""
        return f"-DCMAKE_CUDA_COMPILER={self.stand_in('nvcc', script)}"

    def configure(self, *options: str) -> tuple[int, str]:
        return self.call("cmake", "-S", ROOT, "-B", self.folder / "build", *LIBRARY_ALONE, *options)

    def architectures(self, *options: str) -> str | None:
        """What a configuration that succeeds comes to: None for the cpu backend alone."""
        status, self.said = self.configure(*options)
        self.assertEqual(status, 0, self.said)
        package = (self.folder / "build/core/package/sluice-config.cmake").read_text()
        if "sluice_HAS_CUDA OFF" in package:
            return None
        cache = (self.folder / "build/CMakeCache.txt").read_text()
        return str(re.findall(r"^CMAKE_CUDA_ARCHITECTURES:\w+=(.*)", cache, re.MULTILINE)[0])

    def check_falls_back(self, toolkit: str, reason: str) -> None:
        self.assertIsNone(self.architectures(toolkit))
        self.assertRegex(self.said, f"cpu backend alone: .*{reason}")
        status, said = self.configure("-DSLUICE_CUDA=ON")
        self.assertNotEqual(status, 0)
        self.assertRegex(said, f"SLUICE_CUDA is ON, but .*{reason}")

    def test_a_toolkit_that_is_too_old(self) -> None:
        self.check_falls_back(self.toolkit("12.0", "70 75"), "is CUDA 12.0, and Sluice needs 12.4")

    def test_a_toolkit_with_no_code_for_the_gpu(self) -> None:
        self.stand_in("nvidia-smi", "echo 7.0")
        self.check_falls_back(self.toolkit("13.0", "75 80 100"), "no code .* sm_70 GPU, .* oldest is sm_75")

    def test_a_host_compiler_that_is_too_new(self) -> None:
        refusal = "echo '#error -- unsupported GNU version!' >&2; exit 1"
        self.check_falls_back(self.toolkit("12.4", "75", refusal), "host compiler is too new")

    @needs_nvcc
    def test_the_architectures_follow_the_gpus_until_the_user_names_some(self) -> None:
        self.stand_in("nvidia-smi", MISMATCH)
        self.assertEqual(self.architectures(f"-DCMAKE_CUDA_COMPILER={NVCC}"), "75-real;80-real;90")
        self.assertRegex(self.said, "nvidia-smi failed, .* version mismatch")

        self.stand_in("nvidia-smi", "echo 8.6; echo 9.0; echo 8.6; echo 3.5; echo '[N/A]'")
        self.assertEqual(self.architectures(), "86-real;90-real")
        self.assertRegex(self.said, "newer GPUs alone: .* sm_35")

        self.stand_in("nvidia-smi", MISMATCH)
        self.assertEqual(self.architectures(), "86-real;90-real")

        self.stand_in("nvidia-smi", "echo 9.5")
        self.assertEqual(self.architectures(), "90-virtual")

        self.stand_in("nvidia-smi", "echo 8.0")
        self.assertEqual(self.architectures("-DCMAKE_CUDA_ARCHITECTURES=90-virtual"), "90-virtual")
        self.assertEqual(self.architectures(), "90-virtual")


if __name__ == "__main__":
    unittest.main()
