#include <sluice/device/event.hpp>

#include "device/context.hpp"

namespace sluice {
namespace {

Operation waited_for(const Event& event, std::optional<OperationId> record,
                     std::source_location where) {
  Operation operation{.kind = Operation::Kind::host_wait,
                      .device = event.device().index(),
                      .name = "synchronize with an event",
                      .where = where};
  if (record) operation.after = {*record};
  return operation;
}

}  // namespace

Event::Event(const Device& device, EventOptions options)
    : device_(device),
      handle_(device.context().backend().create_event(device.index(), options.timed),
              [device](void* event) {
                device.context().backend().destroy(detail::EventHandle{device.index(), event});
              }) {}

bool Event::done(std::source_location where) const {
  if (!device_.context().backend().done(detail::handle_of(*this))) return false;
  // The host has seen that the event is done, which orders its later work as a wait would. So the
  // trace gets a wait.
  detail::call_on_host(
      device_.context(), [&](detail::Recorder&) { return waited_for(*this, operation(), where); },
      [] {});
  return true;
}

void Event::synchronize(std::source_location where) const {
  detail::call_on_host(
      device_.context(), [&](detail::Recorder&) { return waited_for(*this, operation(), where); },
      [&] { device_.context().backend().synchronize(detail::handle_of(*this)); });
}

std::optional<OperationId> Event::operation() const {
  return recording_ == device_.context().recordings() ? operation_ : std::nullopt;
}

double elapsed_ms(const Event& start, const Event& stop) {
  return start.device().context().backend().elapsed_ms(detail::handle_of(start),
                                                       detail::handle_of(stop));
}

}  // namespace sluice
