// Writes a record for each copy, memset and kernel that a device has run, and for NVTX's ranges.
//
// CUPTI gives its structs a new number whenever they grow. These are the ones of the oldest toolkit
// that Sluice supports, and the newer ones start with the same fields.

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "capture/tracer/tracer.hpp"

namespace sluice::tracer {
namespace {

/// CUPTI hands a buffer back only once all of its work has ended. The smaller the buffers, the less
/// is lost when a process ends without notice.
constexpr std::size_t buffer_bytes = 256 << 10;

/// CUPTI's callbacks for buffers take no argument of ours.
Tracer* the_tracer = nullptr;

template <class Record>
const Record& as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Record&>(activity);
}

/// Work that had not ended when it was flushed has no times, and gets no record.
template <class Record, class Describe>
void write_work(Line& line, const Record& work, Describe describe) {
  if (work.start == 0 || work.end < work.start) return;
  line.begin("work")
      .number("id", work.correlationId)
      .number("device", work.deviceId)
      .number("start", the_tracer->since_start(work.start))
      .number("end", the_tracer->since_start(work.end));
  describe();
  the_tracer->log.write(line);
}

std::string_view direction_of(std::uint8_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return "upload";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return "download";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return "peer copy";
    default:
      return "device copy";
  }
}

template <class Record>
void write_copy(Line& line, const Record& copy) {
  write_work(line, copy, [&] {
    line.text("does", direction_of(copy.copyKind)).number("bytes", copy.bytes);
    if (copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
        copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)
      line.number("pageable", 1);
  });
}

void write_kernel(Line& line, const CUpti_ActivityKernel9& kernel) {
  const std::int64_t blocks = std::int64_t{kernel.gridX} * kernel.gridY * kernel.gridZ;
  write_work(line, kernel, [&] {
    line.text("does", "kernel")
        .number("kernel", the_tracer->kernels.number(kernel.name))
        .number("blocks", static_cast<std::uint64_t>(blocks));
  });
}

void write_device(Line& line, const CUpti_ActivityDevice5& device) {
  the_tracer->log.write(line.begin("device")
                            .number("device", device.id)
                            .text("name", device.name != nullptr ? device.name : "")
                            .number("multiprocessors", device.numMultiprocessors));
}

void write_range(Line& line, const CUpti_ActivityMarker2& marker) {
  const bool opens = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_START) != 0;
  const bool closes = (marker.flags & CUPTI_ACTIVITY_FLAG_MARKER_END) != 0;
  // A range in a domain of its own is a library's, and not a phase of the program.
  if ((!opens && !closes) || (marker.domain != nullptr && *marker.domain != 0)) return;
  line.begin(opens ? "open range" : "close range")
      .number("range", marker.id)
      .number("time", the_tracer->since_start(marker.timestamp));
  if (opens) line.text("name", marker.name != nullptr ? marker.name : "");
  the_tracer->log.write(line);
}

void write_activity(Line& line, const CUpti_Activity& activity) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return write_copy(line, as<CUpti_ActivityMemcpy5>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return write_copy(line, as<CUpti_ActivityMemcpyPtoP4>(activity));
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& fill = as<CUpti_ActivityMemset4>(activity);
      return write_work(line, fill,
                        [&] { line.text("does", "memset").number("bytes", fill.bytes); });
    }
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return write_kernel(line, as<CUpti_ActivityKernel9>(activity));
    case CUPTI_ACTIVITY_KIND_DEVICE:
      return write_device(line, as<CUpti_ActivityDevice5>(activity));
    case CUPTI_ACTIVITY_KIND_MARKER:
      return write_range(line, as<CUpti_ActivityMarker2>(activity));
    default:
      return;
  }
}

/// CUPTI asks for a buffer inside a call of the program, where allocating and clearing one would
/// hold up the device. So a cleared one is kept ready.
std::atomic<std::uint8_t*> spare_buffer = nullptr;

void keep_as_spare(std::uint8_t* buffer) {
  if (buffer != nullptr) ::explicit_bzero(buffer, buffer_bytes);
  std::free(spare_buffer.exchange(buffer));
}

void give_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = spare_buffer.exchange(nullptr);
  if (*buffer == nullptr) *buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
  *bytes = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
}

void take_buffer(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) {
  Line line;
  CUpti_Activity* activity = nullptr;
  while (cuptiActivityGetNextRecord(buffer, bytes, &activity) == CUPTI_SUCCESS)
    write_activity(line, *activity);
  keep_as_spare(buffer);
}

// The plain KERNEL kind would make kernels take turns.
constexpr CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_DEVICE,
                                        CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMCPY2,
                                        CUPTI_ACTIVITY_KIND_MEMSET,
                                        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                        CUPTI_ACTIVITY_KIND_MARKER};

}  // namespace

CUptiResult trace_activities(Tracer& tracer) {
  the_tracer = &tracer;
  keep_as_spare(static_cast<std::uint8_t*>(std::malloc(buffer_bytes)));
  std::uint8_t is_zeroed = 1;
  std::size_t size = sizeof is_zeroed;
  cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &is_zeroed);
  CUptiResult result = cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  for (const CUpti_ActivityKind kind : kinds) {
    if (result == CUPTI_SUCCESS) result = cuptiActivityEnable(kind);
  }
  return result;
}

void stop_tracing_activities() {
  for (const CUpti_ActivityKind kind : kinds) cuptiActivityDisable(kind);
}

}  // namespace sluice::tracer
