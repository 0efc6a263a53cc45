#include <sluice/device/stream.hpp>

#include <fmt/format.h>

#include <sluice/error.hpp>

#include "device/context.hpp"

namespace sluice {
namespace {

using detail::handle_of;
using detail::Recorder;

/// Makes `call`, and records it as `describe()` if need be.
template <class Describe, class Call>
Recorder::Id issue(const Stream& stream, std::source_location where,
                   std::span<const Access> accesses, Describe describe, Call call) {
  Recorder* const recorder = stream.device().context().recorder();
  if (recorder == nullptr) {
    call();
    return {};
  }
  Operation operation = describe();
  operation.lane = recorder->lane(stream);
  operation.device = stream.device().index();
  operation.where = where;
  const Recorder::Id id = recorder->add(std::move(operation), accesses);
  recorder->time(id, handle_of(stream), detail::StreamTraffic::unknown, call);
  return id;
}

void check_same_context(const Stream& stream, const Event& event) {
  if (&stream.device().context() != &event.device().context()) {
    throw InputError(
        fmt::format("stream \"{}\" and the event belong to devices that were opened apart; make "
                    "both from one Device",
                    stream.name()));
  }
}

}  // namespace

void detail::check_same_size(std::uint64_t to_bytes, std::uint64_t from_bytes) {
  if (to_bytes != from_bytes) {
    throw InputError(
        fmt::format("a copy has {} bytes to read but room for {}; pass ranges of one size",
                    from_bytes, to_bytes));
  }
}

Stream::Stream(const Device& device, StreamOptions options)
    : Stream(device, std::move(options.name),
             options.blocking ? Lane::Kind::blocking_stream : Lane::Kind::non_blocking_stream) {}

Stream::Stream(Device device, std::string name, Lane::Kind kind)
    : device_(std::move(device)),
      name_(std::move(name)),
      kind_(kind),
      handle_(device_.context().backend().create_stream(device_.index(), kind, name_),
              [device = device_, kind](CudaStream stream) {
                if (kind == Lane::Kind::default_stream) return;
                if (Recorder* const recorder = device.context().recorder())
                  recorder->end_lanes(stream);
                device.context().backend().destroy(detail::StreamHandle{device.index(), stream});
              }) {}

Stream::Stream(Device device, std::string name, Lane::Kind kind, CudaStream borrowed)
    : device_(std::move(device)),
      name_(std::move(name)),
      kind_(kind),
      handle_(borrowed, [](CudaStream) {}) {}

Stream Stream::borrow(const Device& device, CudaStream handle, std::string name) {
  const Lane::Kind kind =
      device.context().backend().kind_of_borrowed({device.index(), handle}, name);
  if (kind == Lane::Kind::default_stream) return default_stream(device);
  return {device, std::move(name), kind, handle};
}

Stream Stream::default_stream(const Device& device) {
  return {device, "default", Lane::Kind::default_stream};
}

void Stream::copy(const Copy& copy, Where where) const {
  if (copy.bytes == 0 || copy.rows == 0) return;
  auto& backend = device_.context().backend();
  issue(
      *this, where, detail::accesses_of(copy),
      [&] {
        Operation operation = detail::describe(backend, copy);
        operation.name = operation.kind == Operation::Kind::upload     ? "upload"
                         : operation.kind == Operation::Kind::download ? "download"
                                                                       : "copy";
        return operation;
      },
      [&] { backend.copy(handle_of(*this), copy); });
}

void Stream::launch(const Kernel& kernel, Where where) const {
  detail::check_body(device_.backend(), "kernel \"" + kernel.name + '"', bool(kernel.on_gpu),
                     bool(kernel.on_cpu));
  issue(
      *this, where, kernel.accesses, [&] { return detail::describe(kernel); },
      [&] { device_.context().backend().launch(handle_of(*this), kernel); });
}

void Stream::record(Event& event, Where where) const {
  check_same_context(*this, event);
  event.operation_ = issue(
      *this, where, {}, [] { return Operation{.kind = Operation::Kind::record, .name = "record"}; },
      [&] { device_.context().backend().record(handle_of(*this), handle_of(event)); });
  event.recording_ = device_.context().recordings();
}

void Stream::wait(const Event& event, Where where) const {
  check_same_context(*this, event);
  issue(
      *this, where, {},
      [&] {
        Operation operation{.kind = Operation::Kind::wait, .name = "wait"};
        if (const auto record = event.operation()) operation.after = {*record};
        return operation;
      },
      [&] { device_.context().backend().wait(handle_of(*this), handle_of(event)); });
}

void Stream::synchronize(Where where) const {
  // An empty default stream still waits for the blocking streams, so the trace needs a point on it.
  if (kind_ == Lane::Kind::default_stream && device_.context().recorder() != nullptr) {
    Event point(device_);
    record(point, where);
  }
  detail::call_on_host(
      device_.context(),
      [&](Recorder& recorder) {
        return Operation{.kind = Operation::Kind::host_wait,
                         .device = device_.index(),
                         .name = "synchronize " + name_,
                         .after = recorder.last_on(recorder.lane(*this)),
                         .where = where};
      },
      [&] { device_.context().backend().synchronize(handle_of(*this)); });
}

}  // namespace sluice
