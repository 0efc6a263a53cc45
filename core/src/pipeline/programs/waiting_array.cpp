#include "pipeline/programs/waiting_array.hpp"

#include <algorithm>

#include <sluice/device/buffer.hpp>

#include "pipeline/kept/home.hpp"

namespace sluice::detail {

WaitingArray::WaitingArray(const std::string& name, std::uint64_t bytes, const Runtime& runtime,
                           std::uint64_t device_room, const Ports& ports) {
  const bool on_device = bytes <= device_room && runtime.devices().size() == 1;
  const std::filesystem::path folder =
      ports.outputs.empty() ? "" : folder_of(ports.outputs.front());
  const bool has_files =
      !folder.empty() ||
      std::ranges::any_of(ports.inputs, [](const Source& input) { return bool(input.open); });
  if (!on_device && has_files) {
    KeptHome file({.name = name, .bytes = bytes, .open = [] { return nullptr; }}, folder);
    file.set_replaced(true);
    sink = file.sink();
    source = file.source();
    return;
  }
  const auto memory = std::make_shared<Buffer<std::byte>>(
      runtime.device(), bytes, BufferOptions{on_device ? Memory::device : Memory::pageable, name});
  sink = write_memory(*memory, name);
  source = read_memory(*memory, name);
  owner = memory;
  device_bytes = on_device ? bytes : 0;
}

}  // namespace sluice::detail
