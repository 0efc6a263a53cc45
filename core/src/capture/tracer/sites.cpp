#include "capture/tracer/sites.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>

namespace sluice::tracer {
namespace {

/// Enough to get through the driver, the runtime and an unoptimised Thrust.
constexpr std::size_t most_frames = 48;
/// An interpreter can have endless different stacks.
constexpr std::size_t most_known_stacks = 4096;

struct Unwinding {
  /// The bottom of the part of the stack that has not been searched.
  const std::uintptr_t* searched;
  std::vector<std::uintptr_t> returns{};
  std::vector<SiteFinder::Slot> slots{};
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* argument) {
  auto& unwinding = *static_cast<Unwinding*>(argument);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
  const auto* const top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (address == 0) return _URC_END_OF_STACK;
  if (top <= unwinding.searched) return _URC_NO_REASON;

  // The return address lies in the frame of the function that was called: at its top on x86-64, and
  // further down on Arm.
  for (const std::uintptr_t* place = top; place-- > unwinding.searched;) {
    if (*place != address) continue;
    unwinding.slots.push_back({place, address});
    break;
  }
  unwinding.searched = top;
  unwinding.returns.push_back(address);
  return unwinding.returns.size() < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

struct Location {
  std::uintptr_t address;
  std::string file{};
  std::uintptr_t offset = 0;
};

/// `dladdr` would also search for a symbol, which takes milliseconds in a large library.
int locate_in(dl_phdr_info* object, std::size_t, void* argument) {
  auto& location = *static_cast<Location*>(argument);
  const std::uintptr_t offset = location.address - object->dlpi_addr;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || offset - segment.p_vaddr >= segment.p_memsz) continue;
    location.file = object->dlpi_name;
    location.offset = offset;
    return 1;
  }
  return 0;
}

bool is_driver_or_tracer(const std::filesystem::path& file) {
  const std::string name = file.filename();
  return name.starts_with("libcuda.so") || name.starts_with("libcupti") ||
         name.starts_with("libsluice_tracer");
}

}  // namespace

Sites::Sites(Log& log) : log_(log) {
  std::error_code ignored;
  program_ = std::filesystem::read_symlink("/proc/self/exe", ignored);
}

std::uint32_t Sites::number(const char* api, const std::vector<std::uintptr_t>& returns) {
  // This comes before the lock: it takes the loader's lock, whose holder may be calling CUDA.
  std::vector<std::string> files;
  std::vector<std::uint64_t> offsets;
  for (const std::uintptr_t address : returns) {
    // The byte before a return address is part of the call.
    Location location{address - 1};
    if (::dl_iterate_phdr(locate_in, &location) == 0 || is_driver_or_tracer(location.file))
      continue;
    std::error_code ignored;
    // The loader has no name for the program's own file.
    files.push_back(location.file.empty() ? program_
                                          : std::filesystem::absolute(location.file, ignored));
    offsets.push_back(location.offset);
  }

  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] =
      numbers_.try_emplace({api, returns}, static_cast<std::uint32_t>(numbers_.size()));
  if (is_new) {
    log_.write(Line()
                   .begin("stack")
                   .number("site", entry->second)
                   .text("api", api)
                   .texts("files", files)
                   .numbers("offsets", offsets));
  }
  return entry->second;
}

[[gnu::noinline]] std::uint32_t SiteFinder::find(Sites& sites, const char* api) {
  const auto* const frame = static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  const auto is_unchanged = [](const Slot& slot) { return *slot.place == slot.return_address; };
  for (auto [entry, end] = known_.equal_range(frame); entry != end; ++entry) {
    const KnownStack& known = entry->second;
    if (known.api == api && std::ranges::all_of(known.slots, is_unchanged)) return known.site;
  }

  Unwinding unwinding{.searched = frame};
  _Unwind_Backtrace(visit_frame, &unwinding);
  const std::uint32_t site = sites.number(api, unwinding.returns);
  if (known_.size() == most_known_stacks) known_.clear();
  // With a return address that was not found, another site could pass for this one.
  if (unwinding.slots.size() == unwinding.returns.size())
    known_.emplace(frame, KnownStack{api, std::move(unwinding.slots), site});
  return site;
}

}  // namespace sluice::tracer
