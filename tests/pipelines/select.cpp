#include "select/select.hpp"

#include <cmath>
#include <sstream>

#include "pipelines/array_checks.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

template <class T>
std::vector<T> selected(const std::vector<T>& values, const std::string& above) {
  std::ostringstream out;
  const command::Entry entry = select_entry();
  const Program program =
      entry.program(call_of(entry, out, {{"above", above}}), {command::owned(values)});
  check_program(program, {pack(values)}, {{}});
  return unpack<T>(outputs_of(program, {pack(values)}, {.chunk = 2})[0]);
}

TEST_CASE("select equals its reference for every type, shape and schedule") {
  check_on_arrays([](const Array& array) { return select_program(array, 0.25); });
}

TEST_CASE("select compares exactly, also with a threshold that the type cannot hold") {
  using Values = std::vector<std::uint8_t>;
  CHECK(selected(Values{0, 3, 255, 2}, "-1") == Values{0, 3, 255, 2});
  CHECK(selected(Values{0, 3, 255, 2}, "2.5") == Values{3, 255});
  CHECK(selected(Values{0, 3, 255, 2}, "1e30").empty());
  CHECK(selected(std::vector{-2, -1, 0}, "-1.5") == std::vector{-1, 0});
  CHECK(selected(std::vector<std::uint64_t>{UINT64_MAX - 1, UINT64_MAX}, "18446744073709551614") ==
        std::vector<std::uint64_t>{UINT64_MAX});
  CHECK(selected(std::vector<std::int64_t>{INT64_MIN + 2, INT64_MIN + 1}, "-9223372036854775807") ==
        std::vector<std::int64_t>{INT64_MIN + 2});
  CHECK(selected(std::vector{0.1F, NAN, 0.2F, -INFINITY}, "0.1") == std::vector{0.2F});
  check_error([] { selected(Values{1}, "half"); }, {"--above", "half"});
}

TEST_CASE("select on bytes takes twice its input on the device") {
  for (const std::uint64_t bytes : {1_MiB, 10_MiB}) {
    const std::vector<std::uint8_t> in(bytes);
    std::vector<std::uint8_t> out;
    const Steps steps = select_program({Type::u8, {bytes}}, 0)
                            .prepare(shared_runtime(), {.layout = Layout::sync},
                                     {{read_memory(in)}, {collect(out)}});
    CHECK(steps.at(0).plan()->summary().device_bytes <= 2 * bytes + 32_KiB);
  }
}

}  // namespace
}  // namespace sluice::test
