#include "matmul/tiles.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <sluice/device/buffer.hpp>
#include <sluice/graph/float16.hpp>

#include "matmul/blocking.hpp"
#include "matmul/product.hpp"

namespace sluice::pipelines {
namespace {

/// Of rows, of columns, or of the inner axis.
struct Range {
  std::uint64_t first = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return first + size; }
};

/// What one device holds.
template <class T>
struct Station {
  struct Slot {
    Buffer<T> a;
    Buffer<T> c;
    Buffer<std::byte> workspace;
    Buffer<std::uint16_t> narrow_a;
  };

  Station(const Device& on, const Blocking& blocking, bool with_cublas)
      : device(on),
        b(on, blocking.tile.inner * blocking.tile.columns, {.name = "slab of B"}),
        narrow_b(on, blocking.narrow.b ? b.size() : 0, {.name = "slab of B as float16"}) {
    if (with_cublas) cublas.emplace(on);
  }

  /// Slots are made as they are first needed, and then reused in turn.
  const Slot& next_slot(const Blocking& blocking) {
    if (slots.size() < blocking.slots) {
      const auto [rows, inner, columns] = blocking.tile;
      slots.push_back(
          {{device, rows * inner, {.name = "slab of A"}},
           {device, rows * columns, {.name = "tile of C"}},
           {device, cublas ? blocking.workspace_bytes : 0, {.name = "workspace"}},
           {device, blocking.narrow.a ? rows * inner : 0, {.name = "slab of A as float16"}}});
    }
    return slots[turn++ % blocking.slots];
  }

  Device device;
  std::optional<Cublas> cublas;
  Buffer<T> b;
  Buffer<std::uint16_t> narrow_b;
  /// The first row and column of the slab in `b`, once the tasks so far have run.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> held;
  std::vector<Slot> slots;
  std::uint64_t turn = 0;
};

/// Adds the tasks in an order that is right on one stream. All overlap follows from their accesses.
template <class T>
class Builder {
 public:
  Builder(TaskGraph& graph, const Extents& whole, const Blocking& blocking, const Ports& ports)
      : graph_(graph),
        whole_(whole),
        blocking_(blocking),
        a_(graph.source(as_stored(ports.inputs[0]))),
        b_(graph.source(as_stored(ports.inputs[1]))),
        c_(graph.sink(ports.outputs[0])) {}

  void add_tile(const std::shared_ptr<Station<T>>& station, TaskOptions on, Range rows,
                Range columns) {
    const auto& slot = station->next_slot(blocking_);
    const auto c = slot.c.span(0, rows.size * columns.size);
    // With no inner extent, one empty product clears the tile.
    if (whole_.inner == 0)
      graph_.kernel(
          product(station, {nullptr, nullptr, c.data(), {rows.size, 0, columns.size}}, {}), on);

    for (std::uint64_t slab = 0; slab < whole_.inner; slab += blocking_.tile.inner) {
      const std::uint64_t end = std::min(slab + blocking_.tile.inner, whole_.inner);
      // A new slab arrives in panels, each used as it lands. A slab that is on the device already
      // takes a single product.
      const std::pair wanted(slab, columns.first);
      const bool arrives = std::exchange(station->held, wanted) != wanted;
      const std::uint64_t step = arrives ? blocking_.panel : blocking_.tile.inner;
      for (std::uint64_t first = slab; first < end; first += step) {
        const Range inner{first, std::min(step, end - first)};
        const auto a = slot.a.span((first - slab) * rows.size, inner.size * rows.size);
        const auto b = station->b.span((first - slab) * columns.size, inner.size * columns.size);
        upload(a, slot.a, slot.narrow_a, a_, region(rows, inner, whole_.inner), on);
        if (arrives)
          upload(b, station->b, station->narrow_b, b_, region(inner, columns, whole_.columns), on);
        const Extents extents{rows.size, inner.size, columns.size};
        graph_.kernel(product(station, {a.data(), b.data(), c.data(), extents, first > 0},
                              slot.workspace.span()),
                      on);
      }
    }
    graph_.download(c_, region(rows, columns, whole_.columns), c, on);
  }

 private:
  /// Tiles are read in any order, so what comes in order is copied first.
  static Source as_stored(const Source& matrix) {
    return make_seekable(stored_float16(matrix).value_or(matrix));
  }

  /// Fills `to`, a part of `slab`. Where there is a `narrow` slab, the values land at the same
  /// place in that, and are then widened.
  void upload(std::span<T> to, const Buffer<T>& slab, const Buffer<std::uint16_t>& narrow,
              TaskGraph::SourceId from, const Region& part, const TaskOptions& on) {
    if constexpr (std::is_same_v<T, float>) {
      if (narrow.size() != 0) {
        const auto landing = narrow.span(to.data() - slab.data(), to.size());
        graph_.upload(landing, from, {part.offset / 2, part.bytes / 2, part.rows, part.pitch / 2},
                      on);
        graph_.kernel(widening_kernel(to, landing), on);
        return;
      }
    }
    graph_.upload(to, from, part, on);
  }

  static Region region(Range rows, Range columns, std::uint64_t width) {
    return {.offset = (rows.first * width + columns.first) * sizeof(T),
            .bytes = columns.size * sizeof(T),
            .rows = rows.size,
            .pitch = width * sizeof(T)};
  }

  /// The kernel keeps the station alive.
  static Kernel product(const std::shared_ptr<Station<T>>& station, const Product<T>& p,
                        std::span<std::byte> workspace) {
    const auto [rows, inner, columns] = p.extents;
    const bool by_cublas = station->cublas && inner != 0;
    return {
        .name = "multiply",
        .on_gpu =
            [=](CudaStream stream) {
              by_cublas ? station->cublas->multiply(stream, p, workspace)
                        : multiply_tiled(stream, p);
            },
        .on_cpu = [station, p] { multiply_tiled(nullptr, p); },
        .accesses = {reads(std::span(p.a, rows * inner)), reads(std::span(p.b, inner * columns)),
                     writes(std::span(p.c, rows * columns)), writes(workspace)},
        .cost = {.operations = static_cast<double>(rows * columns) * static_cast<double>(inner)}};
  }

  TaskGraph& graph_;
  Extents whole_;
  Blocking blocking_;
  TaskGraph::SourceId a_;
  TaskGraph::SourceId b_;
  TaskGraph::SinkId c_;
};

}  // namespace

template <class T>
TaskGraph tile_graph(const Extents& whole, MatmulKernel kernel, const Runtime& runtime,
                     const Schedule& schedule, const Ports& ports) {
  TaskGraph graph;
  if (whole.rows == 0 || whole.columns == 0) {
    // An empty output is still written.
    graph.sink(ports.outputs[0]);
    return graph;
  }
  const Blocking::Narrow narrow{stored_float16(ports.inputs[0]).has_value(),
                                stored_float16(ports.inputs[1]).has_value()};
  const Blocking blocking = choose_blocking(whole, sizeof(T), runtime, schedule, narrow);
  const bool with_cublas = kernel == MatmulKernel::cublas && runtime.backend() == Backend::cuda;
  Builder<T> builder(graph, whole, blocking, ports);

  // Down each band of columns, so that B's part of it is used again. Tiles are dealt in turn.
  std::vector<std::shared_ptr<Station<T>>> stations(blocking.devices);
  std::uint64_t turn = 0;
  for (Range columns; columns.end() < whole.columns;) {
    columns = {columns.end(), std::min(blocking.tile.columns, whole.columns - columns.end())};
    for (Range rows; rows.end() < whole.rows;) {
      const std::uint64_t left = whole.rows - rows.end();
      const bool last_band = columns.end() == whole.columns;
      rows = {rows.end(),
              std::min(left, last_band ? blocking.tapered_rows(left) : blocking.tile.rows)};
      const std::uint64_t device = turn++ % blocking.devices;
      if (!stations[device])
        stations[device] =
            std::make_shared<Station<T>>(runtime.devices()[device], blocking, with_cublas);
      builder.add_tile(stations[device], {.device = device}, rows, columns);
    }
  }
  return graph;
}

template TaskGraph tile_graph<float>(const Extents&, MatmulKernel, const Runtime&, const Schedule&,
                                     const Ports&);
template TaskGraph tile_graph<double>(const Extents&, MatmulKernel, const Runtime&, const Schedule&,
                                      const Ports&);

}  // namespace sluice::pipelines
