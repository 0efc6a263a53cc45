#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <sluice/command/command.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

namespace sluice::test {

/// The bytes of each of a program's inputs or outputs.
using Data = std::vector<std::vector<std::byte>>;

constexpr Type all_types[] = {Type::u8,  Type::i8,  Type::u16, Type::i16, Type::u32,
                              Type::i32, Type::u64, Type::i64, Type::f32, Type::f64};

template <class T>
std::vector<std::byte> pack(const std::vector<T>& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

template <class T>
std::vector<T> unpack(const std::vector<std::byte>& bytes) {
  const std::span values(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
  return {values.begin(), values.end()};
}

Data read_inputs(const std::vector<command::Input>& inputs);
Data random_inputs(const Program& program);

/// One on the backend under test, which all tests share.
Runtime& shared_runtime();

/// Runs the program twice, since state must start afresh, and checks the first run for races.
Data outputs_of(const Program& program, const Data& inputs, const Schedule& schedule = {},
                Runtime& runtime = shared_runtime());
Data reference_of(const Program& program, const Data& inputs);

/// Checks that the program gives its reference's outputs under each schedule.
void check_program(const Program& program, const Data& inputs,
                   const std::vector<Schedule>& schedules, Runtime& runtime = shared_runtime());

/// The same under every layout and depth, in shuffled orders, on three devices and in a budget.
void check_everywhere(const Program& program, const Data& inputs, std::uint64_t chunk,
                      std::uint64_t device_memory);

/// A command line with the entry's default options, but for those given.
command::Call call_of(const command::Entry& entry, std::ostream& out,
                      std::map<std::string, std::string> options = {});

}  // namespace sluice::test
