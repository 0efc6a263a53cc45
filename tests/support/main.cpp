// By default the suites run on the cpu backend, all but "gpu". With --gpu they run on the cuda
// backend, all but "cpu".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

int main(int argc, char** argv) { return doctest::Context(argc, argv).run(); }
