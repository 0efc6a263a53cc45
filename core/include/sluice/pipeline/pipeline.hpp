#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <sluice/graph/memory.hpp>
#include <sluice/pipeline/detail/kernels.hpp>
#include <sluice/pipeline/kept.hpp>
#include <sluice/pipeline/stage.hpp>

namespace sluice {

/// What a job reads, computes and writes; a `Schedule` says how. Stages run in the order they are
/// added, and their callables are copied. A mistake throws `InputError`, here or when the pipeline
/// is prepared.
class Pipeline {
  template <class R>
  using Value = std::ranges::range_value_t<R>;
  using Kind = detail::StageSpec::Kind;

 public:
  Pipeline();

  // Inputs. All have the same number of items, or else their rates make up the difference.

  /// Borrows memory of any kind until the last run has ended, and so takes no temporary.
  template <Borrowed R>
  Channel<Value<R>> input(R&& values, const ChannelOptions& options = {}) {
    return input<Value<R>>(read_memory(values), options);
  }

  /// The same for `count` values at `data`.
  template <class T, std::convertible_to<Count> Number>
  Channel<T> input(const T* data, Number count, const ChannelOptions& options = {}) {
    return input(std::span(data, Count(count)), options);
  }

  /// From a file or any other `Source`, whose size must be a whole number of items.
  template <class T>
  Channel<T> input(Source source, const ChannelOptions& options = {}) {
    return {add_input(detail::value_type<T>, std::move(source), options)};
  }

  /// From an array that stays on the device. It can have no pitch.
  template <class T>
  Channel<T> input(const Kept<T>& array, const ChannelOptions& options = {}) {
    return {add_input(detail::value_type<T>, array, options)};
  }

  /// Records of different lengths: record i is `values[offsets[i]]` up to `values[offsets[i + 1]]`.
  /// Both are borrowed; the offsets are in host memory and stay as they are once prepared.
  /// Of `options`, only `name`, `every` and `tail` apply: the offsets tell each record's length.
  template <Borrowed R, Borrowed Offsets>
  Ragged<Value<R>> ragged_input(R&& values, Offsets&& offsets, const RaggedOptions& options = {}) {
    return ragged_input<Value<R>>(read_memory(values), offsets, options);
  }

  template <class T, Borrowed Offsets>
  Ragged<T> ragged_input(Source values, Offsets&& offsets, const RaggedOptions& options = {}) {
    return {add_ragged_input(detail::value_type<T>, std::move(values), offsets, options)};
  }

  template <class T, Borrowed Offsets>
  Ragged<T> ragged_input(const Kept<T>& values, Offsets&& offsets,
                         const RaggedOptions& options = {}) {
    return {add_ragged_input(detail::value_type<T>, values, offsets, options)};
  }

  /// 0, 1, 2 and so on, made on the device.
  Channel<std::uint64_t> indices(Count items);

  /// `source(name, writes(channel)..., read)`: items of any number, such as a live feed.
  ///
  /// `read(chunk, views...)` fills up to `chunk.items()` items of each channel, and returns how
  /// many; 0 ends the job. It has its own thread and may block. Each run gets a fresh copy of it.
  /// To open something for each run, pass instead a function of no arguments that returns `read`.
  template <class... Arguments>
  SourceStage source(std::string name, Arguments&&... arguments) {
    auto [signature, uses, read] = detail::split(std::forward<Arguments>(arguments)...);
    return SourceStage(add_stage({.kind = Kind::source,
                                  .name = std::move(name),
                                  .uses = std::move(uses),
                                  .open = signature.template opener<true>(std::move(read))}));
  }

  // What lies between stages.

  /// A dense channel. Exactly one stage or source must write it.
  template <class T>
  Channel<T> channel(const ChannelOptions& options = {}) {
    return {add_channel(detail::value_type<T>, options)};
  }

  /// A dense channel with the width and the rate of `other`.
  template <class T, class U>
  Channel<T> channel_like(Channel<U> other, std::string name = {}) {
    return channel<T>({.width = width(other), .name = std::move(name), .every = every(other)});
  }

  /// What a channel was made with, for code that adds stages to a pipeline which is not its own.
  template <class T>
  std::uint64_t width(Channel<T> of) const {
    return spec_->channels[detail::index_in(*spec_, of.id)].width;
  }
  template <class T>
  std::uint64_t every(Channel<T> of) const {
    return spec_->channels[detail::index_in(*spec_, of.id)].every;
  }

  /// A channel of records of different lengths.
  template <class T>
  Ragged<T> ragged(const RaggedOptions& options = {}) {
    return {add_ragged(detail::value_type<T>, options, {})};
  }

  /// A ragged channel with room for `options.most` values for each value of `other`, as a filter of
  /// records needs.
  template <class T, class U>
  Ragged<T> ragged(Ragged<U> other, const RaggedOptions& options = {}) {
    return {add_ragged(detail::value_type<T>, options, other.id)};
  }

  /// Copies values from memory of any kind; from device memory, once that device's work has ended.
  /// Each run starts from them again.
  template <Contiguous R>
  Resident<Value<R>> resident(const R& values) {
    return {add_resident(detail::value_type<Value<R>>,
                         detail::copy_bytes(std::ranges::data(values), bytes_of(values)))};
  }

  /// A table that is uploaded once for all runs. All of it must fit on each device, and stages only
  /// read it.
  template <class T>
  Resident<T> resident(const Kept<T>& table) {
    spec_->residents.push_back({.value = detail::value_type<T>, .kept = table.array()});
    return {{spec_->serial, spec_->residents.size() - 1}};
  }

  /// `size` copies of `value`.
  template <class T>
  Resident<T> resident(Count size, const T& value = {}) {
    return {add_resident(detail::value_type<T>, detail::repeat_bytes(&value, sizeof(T), size))};
  }

  /// Device memory for a stage's temporaries. `bytes` is a number, or a function that maps the most
  /// items in a chunk to a size. Such a function is called only on `cuda`, and must not give fewer
  /// bytes for more items.
  template <class Size>
  Scratch scratch(Size bytes) {
    return resource("scratch", std::move(bytes),
                    [](const ResourceSetup& setup) { return setup.workspace; });
  }

  /// A library's handle or plan. `make(const ResourceSetup&)` is called once for each stream when
  /// the pipeline is prepared on `cuda`, and gets a workspace of `bytes`, given as for `scratch`.
  template <class Size, class Make, class T = std::invoke_result_t<Make&, const ResourceSetup&>>
  Resource<T> resource(std::string name, Size bytes, Make make) {
    detail::ResourceSpec resource{.name = std::move(name)};
    if constexpr (std::is_invocable_v<Size&, std::uint64_t>) {
      resource.bytes = std::move(bytes);
    } else {
      resource.bytes = [fixed = Count(bytes)](std::uint64_t) -> std::uint64_t { return fixed; };
    }
    resource.make = [make](const ResourceSetup& setup) mutable {
      return std::shared_ptr<T>(new T(make(setup)));
    };
    spec_->resources.push_back(std::move(resource));
    return {{spec_->serial, spec_->resources.size() - 1}};
  }

  // Stages that run on both backends. Their functors are marked SLUICE_FN, and have GPU code only
  // where nvcc compiles the call.

  /// `f(a, b, ...)` for each value of channels of one width and rate.
  template <class F, class... In, class Compiler = detail::Compiler>
  Channel<detail::MapResult<F, In...>> map(std::string name, F f, Channel<In>... in) {
    using Out = detail::MapResult<F, In...>;
    using Signature = detail::Signature<Rows<const In>..., Rows<Out>>;
    const Channel<Out> out = channel<Out>(options_for_map(name, detail::specs_of(reads(in)...)));
    const auto stage = add_stage({.name = std::move(name),
                                  .uses = detail::specs_of(reads(in)..., writes(out)),
                                  .trusted = true,
                                  .elementwise = true});
    constexpr bool fits = std::is_invocable_v<const F&, In...>;
    detail::check_map_functor<void(In...), fits>();
    if constexpr (fits) {
      stage->on_cpu = Signature::template body<false>(detail::MapOnCpu<F, Out, In...>{f});
#ifdef __CUDACC__
      if constexpr (detail::NvccFlags<Compiler>::given) {
        stage->on_gpu = Signature::template body<false>(detail::MapOnGpu<F, Out, In...>{f});
      }
#endif
    }
    return out;
  }

  /// Merges all values, each cast to `Total`, into one. `merge` must be associative and
  /// commutative, and `Total` has at most 256 bytes.
  template <class Total, class Merge, class In, class Compiler = detail::Compiler>
  Resident<Total> reduce(std::string name, Total identity, Merge merge, Channel<In> in) {
    using Signature = detail::Signature<Rows<const In>, std::span<Total>>;
    const Resident<Total> total = resident(1, identity);
    constexpr bool fits = std::is_invocable_v<const Merge&, Total&, Total>;
    detail::check_merge_functor<Total(Total, Total), fits>();
    if constexpr (fits) {
      const auto stage =
          add_stage({.name = std::move(name),
                     .uses = detail::specs_of(
                         reads(in), accumulates(total, merge, identity, detail::reduce_blocks)),
                     .trusted = true});
      stage->on_cpu = Signature::template body<false>(detail::ReduceOnCpu<Total, Merge, In>{merge});
#ifdef __CUDACC__
      // A larger total is refused when the pipeline is prepared, and its kernel might not compile.
      if constexpr (detail::NvccFlags<Compiler>::given &&
                    sizeof(Total) <= detail::most_pattern_bytes) {
        stage->on_gpu =
            Signature::template body<false>(detail::ReduceOnGpu<Total, Merge, In>{identity, merge});
      }
#endif
    }
    return total;
  }

  /// `for_each(name, accesses..., f)` calls `f(Position, views...)`, in any order, for each value
  /// of the first channel that the stage writes; if it writes none, of the first that it reads. If
  /// that channel is ragged, `f` is called once for each item.
  template <class... Arguments, class Compiler = detail::Compiler>
  auto for_each(std::string name, Arguments&&... arguments) {
    auto [signature, uses, f] = detail::split(std::forward<Arguments>(arguments)...);
    using F = decltype(f);
    const std::uint64_t width = width_for_each(uses);
    const auto stage =
        add_stage({.name = std::move(name), .uses = std::move(uses), .trusted = true});
    using Views = typename decltype(signature)::template Passed<false>;
    using Functor = detail::Parameters<Position, Views>;
    constexpr bool fits = Functor::template fit_as_variables<const F&>;
    if constexpr (fits) {
      stage->on_cpu = signature.template body<false>(detail::ForEachOnCpu<F>{f, width});
#ifdef __CUDACC__
      if constexpr (detail::NvccFlags<Compiler>::given) {
        stage->on_gpu = signature.template body<false>(detail::ForEachOnGpu<F>{f, width});
      }
#endif
    } else if constexpr (detail::Parameters<StepPosition,
                                            Views>::template fit_as_variables<const F&>) {
      stage->on_cpu =
          signature.template body<false>(detail::ForEachAtStep<detail::ForEachOnCpu, F>{f, width});
#ifdef __CUDACC__
      if constexpr (detail::NvccFlags<Compiler>::given) {
        stage->on_gpu = signature.template body<false>(
            detail::ForEachAtStep<detail::ForEachOnGpu, F>{f, width});
      }
#endif
    } else {
      detail::check_for_each_functor<typename Functor::Wanted, fits>();
    }
    return Stage<decltype(signature)>(stage);
  }

  /// Declares what one item takes in the `map` or `reduce` that gave this result, or in one step of
  /// the `iterate`.
  template <class T>
  void cost(Channel<T> mapped, const Cost& per_item) {
    set_cost(detail::On::channel, mapped.id, per_item);
  }
  template <class T>
  void cost(Resident<T> reduced, const Cost& per_item) {
    set_cost(detail::On::partial, reduced.id, per_item);
  }

  // Stages of your own.

  /// `stage(name, accesses..., f)`, where `f(chunk, views...)` only enqueues work on
  /// `chunk.stream()`. It is never called concurrently. Each view's first own item is aligned to
  /// 256 bytes, unless a later halo or `whole_image` has moved its start.
  template <class... Arguments, class Compiler = detail::Compiler>
  auto stage(std::string name, Arguments&&... arguments) {
    auto [signature, uses, f] = detail::split(std::forward<Arguments>(arguments)...);
    return Stage<decltype(signature)>(
        add_stage({.name = std::move(name),
                   .uses = std::move(uses),
                   .on_gpu = signature.template body<true>(std::move(f)),
                   .per_thread_default = Compiler::per_thread_default}));
  }

  /// As `stage`, but `f` does the work, on host memory and a worker thread. Several chunks may be
  /// in it at once, unless it `updates` a resident.
  template <class... Arguments>
  auto host_stage(std::string name, Arguments&&... arguments) {
    auto [signature, uses, f] = detail::split(std::forward<Arguments>(arguments)...);
    return Stage<decltype(signature)>(
        add_stage({.kind = Kind::host,
                   .name = std::move(name),
                   .uses = std::move(uses),
                   .on_cpu = signature.template body<false>(std::move(f))}));
  }

  // Time steps.

  /// `iterate(name, steps, from, halo, accesses..., f)` stands for `steps` copies of one stage in a
  /// chain, and gives the last one's result. The accesses may only read.
  ///
  /// `f` is a functor as for `for_each`, `f(Position, in, out, views...)`, or enqueues a kernel as
  /// for `stage`, `f(Chunk&, in, out, views...)`. It learns its step from a `StepPosition` or from
  /// `Chunk::step`. For a stage's other options, see `Stage::steps`.
  template <class T, class... Arguments, class Compiler = detail::Compiler>
  Channel<T> iterate(std::string name, Count steps, Channel<T> from,
                     const std::type_identity_t<Halo<T>>& halo, Arguments&&... arguments) {
    const Channel<T> result = channel_like<T>(from, name);
    using Parts = decltype(detail::split(reads(from), writes(result), arguments...));
    if constexpr (detail::launches_steps<
                      std::tuple_element_t<2, Parts>,
                      typename std::tuple_element_t<0, Parts>::template Passed<true>>()) {
      stage(std::move(name), reads(from, halo), writes(result),
            std::forward<Arguments>(arguments)...)
          .steps(steps);
    } else {
      for_each(std::move(name), reads(from, halo), writes(result),
               std::forward<Arguments>(arguments)...)
          .steps(steps);
    }
    return result;
  }

  // Outputs, of a `Channel`, a `Ragged` channel's values, or a `Resident` after the last chunk.

  /// Borrows memory of any kind. It may be the memory of an input with the same rows. Where
  /// the output's length is known, the memory must have that size; otherwise `Result::values` tells
  /// how much was used.
  template <template <class> class Handle, class T, Borrowed R>
  Output<T> output(Handle<T> from, R&& values, const OutputOptions& options = {}) {
    static_assert(std::is_same_v<std::ranges::range_reference_t<R>, T&>,
                  "an output is writable memory of its channel's type");
    return output(from, write_memory(values), options);
  }

  /// The same for room for `count` values at `data`.
  template <template <class> class Handle, class T, class Stored, std::convertible_to<Count> Number>
  Output<T> output(Handle<T> from, Stored* data, Number count, const OutputOptions& options = {}) {
    return output(from, std::span(data, Count(count)), options);
  }

  /// To a file, a growing vector or any other `Sink`.
  template <template <class> class Handle, class T>
  Output<T> output(Handle<T> from, Sink sink, const OutputOptions& options = {}) {
    constexpr bool is_resident = std::is_same_v<Handle<T>, Resident<T>>;
    static_assert(is_resident || std::is_same_v<Handle<T>, Channel<T>> ||
                  std::is_same_v<Handle<T>, Ragged<T>>);
    return {add_output(is_resident ? detail::On::resident : detail::On::channel, from.id,
                       std::move(sink), options)};
  }

  /// To an array that stays on the device, which may be an input too. Its home has the values only
  /// after `Kept::fetch`.
  template <template <class> class Handle, class T>
  Output<T> output(Handle<T> from, const Kept<T>& array) {
    constexpr bool is_resident = std::is_same_v<Handle<T>, Resident<T>>;
    static_assert(is_resident || std::is_same_v<Handle<T>, Channel<T>>,
                  "a kept array has a fixed length, so it cannot take a ragged channel");
    return {
        add_output(is_resident ? detail::On::resident : detail::On::channel, from.id, array, {})};
  }

  /// A resident of one value, such as the result of `reduce`.
  template <class T>
  Output<T> output(Resident<T> from, T& value) {
    return output(from, std::span(&value, 1));
  }

  /// `sink(name, reads(channel)..., write)`. `write(chunk, views...)` gets the chunks in order, on
  /// its own thread, and may block. It is copied or opened for each run as a source is. If it has a
  /// member `finish()`, that is called when the run has succeeded.
  template <class... Arguments>
  void sink(std::string name, Arguments&&... arguments) {
    auto [signature, uses, write] = detail::split(std::forward<Arguments>(arguments)...);
    add_stage({.kind = Kind::sink,
               .name = std::move(name),
               .uses = std::move(uses),
               .open = signature.template opener<false>(std::move(write))});
  }

  const detail::PipelineSpec& spec() const { return *spec_; }

 private:
  detail::Id add_channel(detail::ValueType value, const ChannelOptions& options);
  detail::Id add_ragged(detail::ValueType value, const RaggedOptions& options,
                        std::optional<detail::Id> per_value_of);
  detail::Id add_input(detail::ValueType value, detail::Origin from, const ChannelOptions& options);
  detail::Id add_ragged_input(detail::ValueType value, detail::Origin from,
                              std::span<const std::uint64_t> offsets, const RaggedOptions& options);
  detail::Id add_resident(detail::ValueType value, detail::Bytes initial);
  detail::Id add_output(detail::On on, detail::Id from, detail::Target to,
                        const OutputOptions& options);
  detail::StageRef add_stage(detail::StageSpec stage);
  ChannelOptions options_for_map(const std::string& map,
                                 const std::vector<detail::UseSpec>& inputs) const;
  std::uint64_t width_for_each(const std::vector<detail::UseSpec>& uses) const;
  void set_cost(detail::On on, detail::Id result, const Cost& per_item);

  std::unique_ptr<detail::PipelineSpec> spec_;
};

}  // namespace sluice
