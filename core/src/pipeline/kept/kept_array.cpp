#include "pipeline/kept/kept_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <sluice/error.hpp>

#include "device/any_memory.hpp"
#include "graph/task_errors.hpp"
#include "graph/transfer/endpoint.hpp"
#include "pipeline/runnable.hpp"

namespace sluice::detail {

namespace {

/// From first to last, on this thread, so that it takes none of a plan's pinned memory.
void copy_in_order(const Source& from, const Sink& to, std::uint64_t value_bytes,
                   const std::stop_token& stop) {
  const Endpoint reader = open(from, {});
  const Endpoint writer = open(to, {});
  Bytes buffer(std::min(round_up(4_MiB, value_bytes), from.bytes));
  for (std::uint64_t at = 0; at < from.bytes; at += buffer.size()) {
    if (stop.stop_requested()) throw Cancelled();
    const auto part = std::span(buffer).first(std::min(buffer.size(), from.bytes - at));
    naming_errors({from.name}, [&] { reader.reader->read(at, part); });
    naming_errors({to.name}, [&] { writer.writer->write(at, part); });
  }
  FinishedSinks finished;
  finished.add(to, writer, from.bytes);
  finished.commit();
}

}  // namespace

KeptArray::Hold::Hold(std::shared_ptr<KeptArray> array, bool writes) : array_(std::move(array)) {
  const std::lock_guard lock(array_->mutex_);
  if (writes || array_->being_written_) array_->check_unused();
  array_->being_written_ = writes;
  ++array_->holds_;
}

KeptArray::Hold::~Hold() {
  if (!array_) return;
  const std::lock_guard lock(array_->mutex_);
  array_->being_written_ = false;
  --array_->holds_;
}

KeptArray::Claim::Claim(KeptArray& array, const Use& use, const std::stop_token& stop)
    : array_(array), use_(use) {
  std::unique_lock lock(array.mutex_);
  // A run takes the parts below its fill mark for valid as soon as it has submitted their uploads.
  // Its own tasks then follow those uploads, but those of another run would not.
  const auto is_free = [&] { return !use.reads_on_device || !array.being_filled_; };
  if (!array.filled_up_.wait(lock, stop, is_free)) throw Cancelled();
  if (use.reads()) array.check_readable(use.read);
  // Staging would take pinned memory beyond the run's budget.
  if (use.reads_at_home || (use.reads() && array.home_.needs_copy()))
    array.update_home({.staging = false}, stop);
  if (use.reads_on_device || use.writes_on_device) array.allocate_blocks();

  filled = array.filled_;
  fills_ = !use.writes() && use.reads_on_device && filled < layout().end();
  array.being_filled_ = array.being_filled_ || fills_;
  ++array.claims_;
}

KeptArray::Claim::~Claim() {
  const std::lock_guard lock(array_.mutex_);
  if (begun_ && use_.writes()) {
    array_.forget();
    array_.spoiled_ = !committed_;
    array_.ahead_of_write_back_ = committed_;
    array_.home_.set_replaced(committed_);
    array_.valid_ = use_.written;
  }
  if (committed_ && !use_.writes_at_home && (fills_ || use_.writes_on_device)) {
    array_.filled_ = filled;
    array_.ahead_of_home_ = array_.ahead_of_home_ || use_.writes_on_device;
  }
  if (fills_) array_.being_filled_ = false;
  --array_.claims_;
  array_.filled_up_.notify_all();
}

std::span<std::byte> KeptArray::Claim::on_device(const KeptLayout::Part& part) const {
  return array_.blocks_[*part.device].span(part.offset, part.range.size());
}

void KeptArray::Claim::label(Recorder& recorder) const {
  const std::lock_guard lock(array_.mutex_);
  for (const Buffer<std::byte>& block : array_.blocks_) {
    recorder.label({array_.name() + " (kept)", Memory::device,
                    reinterpret_cast<std::uintptr_t>(block.data()), block.size()});
  }
}

KeptArray::KeptArray(std::shared_ptr<RuntimeState> owner, KeptHome at, std::uint64_t value_bytes,
                     bool is_writable, KeepOptions asked)
    : runtime(std::move(owner)),
      writable(is_writable),
      options(std::move(asked)),
      home_(std::move(at)),
      value_bytes_(value_bytes),
      valid_{0, bytes()} {}

std::shared_ptr<const KeptLayout> KeptArray::layout() const {
  const std::lock_guard lock(mutex_);
  return layout_;
}

void KeptArray::lay_out(KeptLayout layout) {
  const std::lock_guard lock(mutex_);
  if (!layout_) layout_ = std::make_shared<const KeptLayout>(std::move(layout));
}

bool KeptArray::replicate(std::uint32_t devices) {
  const std::lock_guard lock(mutex_);
  const auto is_whole = [&](std::uint64_t block) { return block == bytes(); };
  if (layout_ && layout_->kept_bytes() == bytes() &&
      std::cmp_greater_equal(std::ranges::count_if(layout_->block_bytes(), is_whole), devices))
    return false;
  if (claims_ != 0) check_unused();
  if (ahead_of_home_) update_home();
  blocks_.clear();
  filled_ = 0;
  layout_ = std::make_shared<const KeptLayout>(KeptLayout::replicated(bytes(), devices));
  return true;
}

void KeptArray::allocate() {
  const std::lock_guard lock(mutex_);
  allocate_blocks();
}

void KeptArray::unload() {
  const std::lock_guard lock(mutex_);
  check_unused();
  if (ahead_of_home_) update_home();
  filled_ = 0;
  blocks_.clear();
}

void KeptArray::changed() {
  const std::lock_guard lock(mutex_);
  check_unused();
  forget();
}

void KeptArray::fetch() {
  const std::lock_guard lock(mutex_);
  check_unused();
  check_readable(valid_);
  if (ahead_of_home_) update_home();
  if (options.write_back && ahead_of_write_back_)
    copy_in_order(home_.source(), *options.write_back, value_bytes_, {});
  ahead_of_write_back_ = false;
}

void KeptArray::read(std::uint64_t offset, std::span<std::byte> into) {
  if (offset > bytes() || into.size() > bytes() - offset) {
    throw InputError(
        fmt::format("\"{}\" has {} bytes, so {} cannot be read from byte {} on; read fewer", name(),
                    bytes(), into.size(), offset));
  }
  const std::lock_guard lock(mutex_);
  check_unused();
  check_readable({offset, offset + into.size()});
  update_home();
  if (into.empty()) return;
  const Source source = home_.source();
  if (source.open) return open(source, {}).reader->read(offset, into);
  copy_to_host(into.data(), static_cast<const std::byte*>(source.memory) + offset, into.size());
}

void KeptArray::reset(bool complete) {
  const std::lock_guard lock(mutex_);
  forget();
  spoiled_ = !complete;
}

void KeptArray::check_unused() const {
  if (holds_ == 0) return;
  throw InputError(fmt::format("a run is {} the kept array \"{}\"; wait for that run",
                               being_written_ ? "writing" : "reading", name()));
}

void KeptArray::check_readable(ByteRange range) const {
  if (spoiled_) {
    throw InputError(
        fmt::format("the kept array \"{}\" is incomplete, since the run that wrote it "
                    "failed; write it again, or restore its home and call changed()",
                    name()));
  }
  if (range.size() != 0 && (range.first < valid_.first || range.end > valid_.end)) {
    throw InputError(fmt::format(
        "this rank has written only its own items of the kept array \"{}\", so it cannot "
        "read those of others, as a halo or a table does; fetch it, exchange the items, and call "
        "changed()",
        name()));
  }
}

void KeptArray::allocate_blocks() {
  while (layout_ && blocks_.size() < layout_->block_bytes().size()) {
    const Device& device = runtime->devices()[blocks_.size()];
    const std::uint64_t size = layout_->block_bytes()[blocks_.size()];
    // The layout has counted on the blocks that lie idle in the pool.
    if (size > device.free_memory()) runtime->on(device.index()).device_pool.trim();
    ++allocations_;
    blocks_.push_back({device, size, {.name = name() + " (kept)"}});
  }
}

void KeptArray::forget() {
  filled_ = 0;
  valid_ = {0, bytes()};
  ahead_of_home_ = ahead_of_write_back_ = spoiled_ = false;
  home_.set_replaced(false);
}

void KeptArray::update_home(const Schedule& schedule, const std::stop_token& stop) {
  if (home_.needs_copy()) {
    copy_in_order(home_.original(), home_.sink(), value_bytes_, stop);
    home_.set_replaced(true);
  }
  if (!ahead_of_home_) return;
  TaskGraph graph;
  const TaskGraph::SinkId to = graph.sink(home_.sink());
  for (ByteRange rest{0, filled_}; rest.size() != 0;) {
    const KeptLayout::Part part = layout_->part_at(rest, 0);
    rest.first = part.range.end;
    if (!part.device) continue;
    graph.download(to, {part.range.first, part.range.size()},
                   blocks_[*part.device].span(part.offset, part.range.size()),
                   {.device = *part.device});
  }
  Plan(prepare_graph(runtime, graph.spec(), schedule)).run({.stop = stop});
  ahead_of_home_ = false;
}

}  // namespace sluice::detail
