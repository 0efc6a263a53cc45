// By default a test program runs on the cpu backend, and leaves out the suite "gpu". With --gpu it
// runs on the cuda backend, and leaves out the suite "cpu".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <iostream>
#include <span>
#include <string_view>

#include <sluice/error.hpp>

#include "support/backends.hpp"

namespace {

bool gpu = false;

}  // namespace

sluice::Backend sluice::test::backend() { return gpu ? Backend::cuda : Backend::cpu; }

int main(int argc, char** argv) {
  gpu = std::ranges::count(std::span(argv, static_cast<std::size_t>(argc)),
                           std::string_view("--gpu")) != 0;
  if (gpu && sluice::Device::gpus() == 0) {
    std::cout << "skipped: there is no GPU\n";
    return 77;
  }
  doctest::Context context(argc, argv);
  context.addFilter("test-suite-exclude", gpu ? "cpu" : "gpu");
  return context.run();
}
