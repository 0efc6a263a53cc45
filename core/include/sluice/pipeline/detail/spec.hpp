#pragma once

// A pipeline as plain values, with its types erased. The planner reads nothing else.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>
#include <sluice/pipeline/array.hpp>
#include <sluice/pipeline/chunk.hpp>
#include <sluice/pipeline/detail/fields.hpp>
#include <sluice/pipeline/edge.hpp>
#include <sluice/pipeline/handles.hpp>
#include <sluice/pipeline/kept.hpp>

namespace sluice::detail {

using Bytes = std::vector<std::byte>;

/// From any kind of memory.
Bytes copy_bytes(const void* data, std::uint64_t bytes);
Bytes repeat_bytes(const void* data, std::uint64_t bytes, std::uint64_t times);

template <class T>
Bytes to_bytes(const T& value) {
  return repeat_bytes(&value, sizeof(T), 1);
}

struct ValueType {
  Type type = Type::u8;
  std::uint64_t bytes = 1;
  void (*add_fields)(Fields&, std::uint64_t offset) = nullptr;
};

template <class T>
constexpr ValueType value_type{type_of<T>(), sizeof(T), &add_fields<std::remove_cv_t<T>>};

/// The largest edge constant or identity, in bytes: it travels as a kernel's argument.
constexpr std::size_t most_pattern_bytes = 256;

/// Items on either side of a chunk's own.
struct Reach {
  std::uint64_t before = 0;
  std::uint64_t after = 0;

  bool any() const { return before != 0 || after != 0; }
};

/// What an access is to. `partial` and `per_slot` are both to the slot's own copy of a resident,
/// but only partials are merged into the resident in the end.
enum class On { channel, resident, partial, per_slot, resource };

constexpr bool is_slot_copy(On on) { return on == On::partial || on == On::per_slot; }

struct UseSpec {
  On on = On::channel;
  Id id{};
  bool writes = false;
  Reach halo{};
  Edge edge = Edge::clamp;
  /// The edge's constant, or the value that a slot's copy starts from.
  Bytes value{};
  std::uint64_t copies = 1;
  std::function<void(void* total, const void* partial, std::uint64_t values)> merge{};
};

/// Where one use lies for one chunk.
struct Binding {
  void* data = nullptr;
  /// A number of values: those of one item for a dense channel, the capacity of a ragged channel,
  /// or all those of a resident.
  std::uint64_t size = 0;
  /// Of a channel, in its own items: how many the view has, and the place of the first.
  std::uint64_t items = 0;
  std::uint64_t first = 0;
  std::uint64_t* offsets = nullptr;
};

using Body = std::function<void(Chunk&, const Binding*)>;

/// A source or sink that has been opened for a run.
struct Opened {
  /// A source returns the items it delivered.
  std::function<std::uint64_t(Chunk&, const Binding*)> call{};
  std::function<void()> finish{};
};

struct StageSpec {
  enum class Kind { device, host, source, sink };

  Kind kind = Kind::device;
  std::string name{};
  std::vector<UseSpec> uses{};
  Body on_gpu{};
  Body on_cpu{};
  std::function<Opened()> open{};
  /// For each item.
  std::optional<Cost> cost{};
  std::uint64_t granule = 1;
  bool whole_image = false;
  /// Sluice itself launches the kernel, so it is known to use the right stream and to accept any
  /// alignment.
  bool trusted = false;
  /// It touches each value once and in order, so it can work on pinned memory across the link.
  bool elementwise = false;
  bool per_thread_default = false;
  /// A source's length, where that is known.
  std::optional<std::uint64_t> items{};
  bool replayable = false;
  /// A stage that iterates is applied `steps` times. Each step reads what the one before wrote, in
  /// place of the first channel that the stage reads.
  bool iterates = false;
  std::uint64_t steps = 1;
  /// The number of its first step, where earlier passes have taken some.
  std::uint64_t first_step = 0;
  bool allows_cuda_graph = false;
};

struct ChannelSpec {
  std::string name{};
  ValueType value{};
  /// Values per item: exactly, or if ragged at most.
  std::uint64_t width = 1;
  bool ragged = false;
  std::uint64_t typical = 0;
  /// If set, `width` counts for each value of that ragged channel, and not for each item.
  std::optional<std::size_t> per_value_of{};
  bool total_only = false;
  std::uint64_t every = 1;
  Tail tail = Tail::refuse;

  std::uint64_t item_bytes() const { return width * value.bytes; }
  /// How many of its items begin among the first `job_items` of the job.
  std::uint64_t items_in(std::uint64_t job_items) const { return divide_up(job_items, every); }
  /// How many records a ragged channel has in a chunk of `items`. It has one offset more.
  std::uint64_t records(std::uint64_t items) const { return total_only ? 1 : items; }
};

struct ResidentSpec {
  ValueType value{};
  /// One of these two is set.
  std::shared_ptr<const Bytes> initial{};
  std::shared_ptr<KeptArray> kept{};

  std::uint64_t bytes() const;
};

struct ResourceSpec {
  std::string name{};
  std::function<std::uint64_t(std::uint64_t items)> bytes{};
  std::function<std::shared_ptr<void>(const ResourceSetup&)> make{};
};

struct InputSpec {
  std::size_t channel = 0;
  Source source{};
  /// In bytes; 0 where items lie end to end.
  std::uint64_t pitch = 0;
  /// Of a ragged input.
  std::span<const std::uint64_t> offsets{};
  /// If set, `source` is its home.
  std::shared_ptr<KeptArray> kept{};
};

struct OutputSpec {
  On on = On::channel;
  std::size_t index = 0;
  Sink sink{};
  std::uint64_t pitch = 0;
  /// If set, `sink` is its home.
  std::shared_ptr<KeptArray> kept{};
};

/// Where an input comes from.
struct Origin {
  Origin(Source from) : source(std::move(from)) {}
  Origin(const KeptHandle& array);

  Source source;
  std::shared_ptr<KeptArray> kept;
};

/// Where an output goes. Throws `InputError` for a kept array whose home cannot be written.
struct Target {
  Target(Sink to) : sink(std::move(to)) {}
  Target(const KeptHandle& array);

  Sink sink;
  std::shared_ptr<KeptArray> kept;
};

/// A job's items are cut into `of` consecutive parts of nearly equal length. This is part `index`.
struct Share {
  std::uint32_t index = 0;
  std::uint32_t of = 1;
};

/// What a pipeline that is one of several passes over a job must know of the others.
struct AmongPasses {
  /// The size of each device's block, which the pool hands from one pass to the next. 0 leaves it
  /// open.
  std::uint64_t block_bytes = 0;
  /// The whole job's kept inputs and outputs, which hold their memory throughout.
  std::vector<std::shared_ptr<KeptArray>> kept{};
};

struct PipelineSpec {
  std::uint64_t serial = 0;
  std::vector<ChannelSpec> channels{};
  std::vector<ResidentSpec> residents{};
  std::vector<ResourceSpec> resources{};
  std::vector<InputSpec> inputs{};
  std::vector<StageSpec> stages{};
  std::vector<OutputSpec> outputs{};
  /// The lengths that `indices` has asked for.
  std::vector<std::uint64_t> lengths{};
  /// Chunks and shares begin on multiples of this many of the job's items, whatever the stages ask.
  std::uint64_t granule = 1;
  /// The items to run. Only a job with no source can have several shares.
  Share share{};
  AmongPasses among_passes{};
};

/// The index in `id`. Throws `InputError` if it belongs to another pipeline.
std::size_t index_in(const PipelineSpec& spec, Id id);

}  // namespace sluice::detail
