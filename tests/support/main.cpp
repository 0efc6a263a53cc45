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
bool none_selected = false;

/// Notices a run in which the filters match no case, which doctest would pass.
struct CaseCounter final : doctest::IReporter {
  explicit CaseCounter(const doctest::ContextOptions&) {}

  void test_run_end(const doctest::TestRunStats& stats) override {
    none_selected = stats.numTestCasesPassingFilters == 0;
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};
REGISTER_LISTENER("case counter", 0, CaseCounter);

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
  const int status = context.run();
  if (none_selected) std::cout << "failed: no test case was selected\n";
  return none_selected ? 1 : status;
}
