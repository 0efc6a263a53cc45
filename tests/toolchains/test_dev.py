"""./dev on machines that lack something. apt and the build tools are stand-ins, so nothing is installed."""

import unittest

from stand_ins import ROOT, WithStandIns


class Dev(WithStandIns):
    def setUp(self) -> None:
        super().setUp()
        self.stand_in("sudo", 'exec "$@"')
        self.stand_in("apt-get", "echo 'apt is offline' >&2; exit 100")
        self.stand_in("apt-cache", "exit 100")
        self.stand_in("ninja", "exit 0")
        self.stand_in("cmake", 'case $1 in --version) echo cmake version 4.4.3 ;; *) echo "cmake $*" ;; esac')

    def dpkg_lacks(self, packages: str) -> None:
        self.stand_in("dpkg-query", f"case $4 in {packages}) exit 1 ;; esac; echo install ok installed")

    def test_tools_need_not_come_from_dpkg(self) -> None:
        self.dpkg_lacks("cmake | ninja-build")
        status, said = self.call(ROOT / "dev", "build")
        self.assertEqual(status, 0, said)
        self.assertRegex(said, "^cmake --build build")

    def test_a_library_that_cannot_be_had_is_named(self) -> None:
        self.dpkg_lacks("libfmt-dev")
        status, said = self.call(ROOT / "dev", "build")
        self.assertEqual(status, 1)
        self.assertIn("apt could not install libfmt-dev; connect", said)

    def test_a_clang_that_apt_lacks_is_named_with_its_source(self) -> None:
        status, said = self.call(ROOT / "dev", "need", "clang-tidy-99")
        self.assertEqual(status, 1)
        self.assertIn("apt has no clang-tidy-99; get that version from", said)

    def test_an_old_cmake_is_named(self) -> None:
        self.dpkg_lacks("nothing")
        self.stand_in("cmake", "echo cmake version 3.22.1")
        status, said = self.call(ROOT / "dev", "build")
        self.assertEqual(status, 1)
        self.assertIn("cmake is 3.22.1, and Sluice needs 3.25", said)


if __name__ == "__main__":
    unittest.main()
