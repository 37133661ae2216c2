"""Kernel with Backend::Cuda, on a mock GPU. The cases are in tests/api/gpu_test.cpp."""
import unittest

from mock_gpu import UIRC, MockGpuTest


class Library(MockGpuTest):
    def case(self, name, **env):
        done = self.call(UIRC.parent / "tests/api/api_tests", "--no-skip", f"--test-case={name}", **env)
        self.assertRegex(done.stdout, r"test cases: +1 \| +1 passed")

    def test_host_and_device_arrays(self):
        self.case("a GPU takes host arrays and its own")
        self.assertEqual(["-arch=sm_90" in line for line in self.compiles()], [True, True])

    def test_device_arrays_are_used_in_place_and_without_waiting(self):
        self.case("a failing GPU shows which launches wait", MOCK_ERROR="716")

    def test_no_gpu(self):
        del self.env["MOCK_GPU"]
        self.case("with no GPU there is no Kernel")


if __name__ == "__main__":
    unittest.main()
