#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <sluice/pipeline/program.hpp>

namespace sluice {

/// One program that does what `links` do one after another, each on the result of the one before.
/// Only the first may have several inputs, and only the last several outputs or a ragged one;
/// otherwise this throws `InputError`.
///
/// Neighbours that both have a `Program::link` share a pipeline. Between other neighbours the
/// result waits on the device if it fits, and else on the host. A program with a `link` needs no
/// `prepare`: a chain of it alone has one.
Program chain_programs(std::vector<Program> links);

/// What `Program::Link::add` works on.
class ChainBuilder {
 public:
  /// The pipeline of the present pass. The reference dangles after `begin_pass`; call this again.
  Pipeline& job() { return std::get<Pipeline>(parts_.back()); }
  const Runtime& runtime() const { return runtime_; }
  /// A link may narrow it to what its stages can take.
  Schedule& schedule() { return schedule_; }

  /// For the first link, the chain's input of that `index`, which gets `name`. A later link has one
  /// input, and gets what the link before has made whatever `index` is.
  template <class T>
  Channel<T> input(std::string name, std::size_t index = 0) {
    if (result_) return {result_of_type(type_of<T>())};
    return job().input<T>(source(index), {.width = width_, .name = std::move(name)});
  }
  /// An input of the first link that is not read item by item, such as a table.
  const Source& source(std::size_t index) const { return ports_.inputs.at(index); }

  /// The link's result: a `Channel`, or for the last link also a `Ragged` or a `Resident`.
  template <class Handle>
  void output(Handle result) {
    result_ = result.id;
    write_ = [result](Pipeline& to, const Sink& sink) { to.output(result, sink); };
  }

  /// For a link that needs a second pass: `between` runs after the present `job()`, and `next` then
  /// takes its place.
  void begin_pass(TaskGraph between, Pipeline next);

 private:
  friend Program chain_programs(std::vector<Program> links);

  ChainBuilder(Runtime& runtime, const Schedule& schedule, Ports ports, std::uint64_t width);
  detail::Id result_of_type(Type type);
  Steps prepare();

  Runtime& runtime_;
  Schedule schedule_;
  Ports ports_;
  std::uint64_t width_;
  std::vector<std::variant<Pipeline, TaskGraph>> parts_;
  std::optional<detail::Id> result_;
  std::function<void(Pipeline&, const Sink&)> write_;
};

}  // namespace sluice
