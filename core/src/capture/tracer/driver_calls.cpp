// Turns the arguments of the driver's functions into the fields of records. The runtime API is
// built on these functions, so they are all that has to be understood.
//
// CUPTI gives each function's arguments as a struct. Related functions use the same names for their
// arguments, so one template serves each family.

#include "capture/tracer/driver_calls.hpp"

#include <cupti.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "capture/limits.hpp"

namespace sluice::tracer {
namespace {

std::uint64_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

template <class Arguments>
const Arguments& arguments_of(const DriverCall& call) {
  return *static_cast<const Arguments*>(call.arguments);
}

void add_stream(Line& line, const DriverCall& call, CUstream stream) {
  const auto unnamed = call.per_thread ? capture::per_thread_stream : capture::legacy_stream;
  line.number("stream", stream != nullptr ? address(stream) : unnamed);
}

/// A copy or a memset that names no stream is the synchronous form.
template <class Arguments>
void add_stream_of(Line& line, const DriverCall& call, const Arguments& arguments) {
  if constexpr (requires { arguments.hStream; }) {
    add_stream(line, call, arguments.hStream);
  } else {
    add_stream(line.number("synchronous", 1), call, nullptr);
  }
}

/// Four numbers for each region: its address, the bytes of a row, the pitch and the rows.
class Regions {
 public:
  void add(std::uint64_t first, std::uint64_t bytes, std::uint64_t pitch = 0,
           std::uint64_t rows = 1) {
    if (first != 0) numbers_.insert(numbers_.end(), {first, bytes, pitch, rows});
  }
  void write(Line& line, std::string_view key) const { line.numbers(key, numbers_); }

 private:
  std::vector<std::uint64_t> numbers_;
};

/// 0 for an array, which has no address.
template <class Arguments>
std::uint64_t source_of(const Arguments& arguments) {
  if constexpr (requires { arguments.src; }) return arguments.src;
  if constexpr (requires { arguments.srcDevice; }) return arguments.srcDevice;
  if constexpr (requires { arguments.srcHost; }) return address(arguments.srcHost);
  return 0;
}

template <class Arguments>
std::uint64_t destination_of(const Arguments& arguments) {
  if constexpr (requires { arguments.dst; }) return arguments.dst;
  if constexpr (requires { arguments.dstDevice; }) return arguments.dstDevice;
  if constexpr (requires { arguments.dstHost; }) return address(arguments.dstHost);
  return 0;
}

template <class Arguments>
void linear_copy(Line& line, const DriverCall& call) {
  const auto& copy = arguments_of<Arguments>(call);
  Regions from, to;
  from.add(source_of(copy), copy.ByteCount);
  to.add(destination_of(copy), copy.ByteCount);
  from.write(line, "from");
  to.write(line, "to");
  add_stream_of(line, call, copy);
}

/// One side of a copy in two or three dimensions.
struct PitchedSide {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  std::uint64_t x, y, pitch;
  std::uint64_t z = 0, rows_of_slice = 0;

  Regions regions(std::uint64_t bytes, std::uint64_t rows, std::uint64_t slices) const {
    Regions all;
    if (type == CU_MEMORYTYPE_ARRAY) return all;
    const std::uint64_t first =
        (type == CU_MEMORYTYPE_HOST ? address(host) : device) + x + (y + z * rows_of_slice) * pitch;
    if (rows == rows_of_slice) rows *= std::exchange(slices, 1);
    for (std::uint64_t slice = 0; slice < slices; ++slice)
      all.add(first + slice * rows_of_slice * pitch, bytes, pitch, rows);
    return all;
  }
};

template <class Arguments>
void pitched_copy(Line& line, const DriverCall& call) {
  const auto& copy = *arguments_of<Arguments>(call).pCopy;
  PitchedSide from{copy.srcMemoryType, copy.srcHost, copy.srcDevice,
                   copy.srcXInBytes,   copy.srcY,    copy.srcPitch};
  PitchedSide to{copy.dstMemoryType, copy.dstHost, copy.dstDevice,
                 copy.dstXInBytes,   copy.dstY,    copy.dstPitch};
  std::uint64_t slices = 1;
  if constexpr (requires { copy.Depth; }) {
    slices = copy.Depth;
    from.z = copy.srcZ;
    from.rows_of_slice = copy.srcHeight;
    to.z = copy.dstZ;
    to.rows_of_slice = copy.dstHeight;
  }
  from.regions(copy.WidthInBytes, copy.Height, slices).write(line, "from");
  to.regions(copy.WidthInBytes, copy.Height, slices).write(line, "to");
  add_stream_of(line, call, arguments_of<Arguments>(call));
}

template <class Arguments>
void batch_copy(Line& line, const DriverCall& call) {
  const auto& batch = arguments_of<Arguments>(call);
  Regions from, to;
  for (std::size_t i = 0; i < batch.count; ++i) {
    from.add(batch.srcs[i], batch.sizes[i]);
    to.add(batch.dsts[i], batch.sizes[i]);
  }
  from.write(line, "from");
  to.write(line, "to");
  add_stream(line, call, batch.hStream);
}

template <class Arguments>
void memset(Line& line, const DriverCall& call) {
  const auto& fill = arguments_of<Arguments>(call);
  constexpr std::uint64_t bytes = requires { fill.uc; } ? 1 : requires { fill.us; } ? 2 : 4;
  Regions to;
  if constexpr (requires { fill.N; }) {
    to.add(fill.dstDevice, bytes * fill.N);
  } else {
    to.add(fill.dstDevice, bytes * fill.Width, fill.dstPitch, fill.Height);
  }
  to.write(line, "to");
  add_stream_of(line, call, fill);
}

template <class Arguments>
void launch(Line& line, const DriverCall& call) {
  const auto& given = arguments_of<Arguments>(call);
  void** extra = nullptr;
  if constexpr (requires { given.extra; }) extra = given.extra;
  call.kernels.describe_launch(line, given.f, call.kernel_name, given.kernelParams, extra);
  if constexpr (requires { given.config; }) {
    add_stream(line, call, given.config->hStream);
  } else {
    add_stream(line, call, given.hStream);
  }
}

/// For a function that takes a stream, an event or both.
template <class Arguments>
void handles(Line& line, const DriverCall& call) {
  const auto& given = arguments_of<Arguments>(call);
  if constexpr (requires { given.hStream; }) add_stream(line, call, given.hStream);
  if constexpr (requires { given.hEvent; }) line.number("event", address(given.hEvent));
}

/// The time between two events is known only once both have happened.
void elapsed_time(Line& line, const DriverCall& call) {
  const auto& given = arguments_of<cuEventElapsedTime_params>(call);
  line.number("event", address(given.hEnd)).number("other_event", address(given.hStart));
}

void create_stream(Line& line, const DriverCall& call) {
  // cuStreamCreateWithPriority starts with the same two arguments.
  const auto& given = arguments_of<cuStreamCreate_params>(call);
  line.number("stream", address(*given.phStream))
      .number("blocking", (given.Flags & CU_STREAM_NON_BLOCKING) == 0);
}

template <class Arguments>
void allocate(Line& line, const DriverCall& call) {
  const auto& given = arguments_of<Arguments>(call);
  if constexpr (requires { given.dptr; }) line.number("address", *given.dptr);
  if constexpr (requires { given.pp; }) line.number("address", address(*given.pp));
  if constexpr (requires { given.p; }) line.number("address", address(given.p));
  if constexpr (requires { given.bytesize; }) line.number("bytes", given.bytesize);
  if constexpr (requires { given.pPitch; }) line.number("bytes", *given.pPitch * given.Height);
  if constexpr (requires { given.hStream; }) add_stream(line, call, given.hStream);
}

void map(Line& line, const DriverCall& call) {
  const auto& given = arguments_of<cuMemMap_params>(call);
  line.number("address", given.ptr).number("bytes", given.size);
}

template <class Arguments>
void free(Line& line, const DriverCall& call) {
  const auto& given = arguments_of<Arguments>(call);
  if constexpr (requires { given.dptr; }) line.number("address", given.dptr);
  if constexpr (requires { given.p; }) line.number("address", address(given.p));
  if constexpr (requires { given.hStream; }) add_stream(line, call, given.hStream);
}

// clang-format off
#define SLUICE_DECODER(kind, describe, function) {#function, {kind, describe<function##_params>}}

const std::map<std::string_view, Decoder> decoders{
    SLUICE_DECODER("copy", linear_copy, cuMemcpy),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyAsync),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyPeer),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyPeerAsync),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyHtoD_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyHtoDAsync_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyDtoH_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyDtoHAsync_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyDtoD_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyDtoDAsync_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyHtoA_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyHtoAAsync_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyAtoH_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyAtoHAsync_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyDtoA_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyAtoD_v2),
    SLUICE_DECODER("copy", linear_copy, cuMemcpyAtoA_v2),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy2D_v2),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy2DUnaligned_v2),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy2DAsync_v2),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy3D_v2),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy3DAsync_v2),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy3DPeer),
    SLUICE_DECODER("copy", pitched_copy, cuMemcpy3DPeerAsync),
#if CUDA_VERSION >= 12080
    SLUICE_DECODER("copy", batch_copy, cuMemcpyBatchAsync),
    SLUICE_DECODER("copy", handles, cuMemcpy3DBatchAsync),
#endif
#if CUDA_VERSION >= 13000
    SLUICE_DECODER("copy", batch_copy, cuMemcpyBatchAsync_v2),
    SLUICE_DECODER("copy", handles, cuMemcpy3DBatchAsync_v2),
#endif

    SLUICE_DECODER("memset", memset, cuMemsetD8_v2),
    SLUICE_DECODER("memset", memset, cuMemsetD16_v2),
    SLUICE_DECODER("memset", memset, cuMemsetD32_v2),
    SLUICE_DECODER("memset", memset, cuMemsetD2D8_v2),
    SLUICE_DECODER("memset", memset, cuMemsetD2D16_v2),
    SLUICE_DECODER("memset", memset, cuMemsetD2D32_v2),
    SLUICE_DECODER("memset", memset, cuMemsetD8Async),
    SLUICE_DECODER("memset", memset, cuMemsetD16Async),
    SLUICE_DECODER("memset", memset, cuMemsetD32Async),
    SLUICE_DECODER("memset", memset, cuMemsetD2D8Async),
    SLUICE_DECODER("memset", memset, cuMemsetD2D16Async),
    SLUICE_DECODER("memset", memset, cuMemsetD2D32Async),

    SLUICE_DECODER("launch", launch, cuLaunchKernel),
    SLUICE_DECODER("launch", launch, cuLaunchKernelEx),
    SLUICE_DECODER("launch", launch, cuLaunchCooperativeKernel),
    SLUICE_DECODER("graph launch", handles, cuGraphLaunch),
    SLUICE_DECODER("host function", handles, cuLaunchHostFunc),
    SLUICE_DECODER("host function", handles, cuStreamAddCallback),

    SLUICE_DECODER("record", handles, cuEventRecord),
    SLUICE_DECODER("record", handles, cuEventRecordWithFlags),
    SLUICE_DECODER("stream wait", handles, cuStreamWaitEvent),
    SLUICE_DECODER("host wait", handles, cuEventSynchronize),
    SLUICE_DECODER("host wait", handles, cuStreamSynchronize),
    {"cuEventQuery", {"host wait", handles<cuEventQuery_params>, true}},
    {"cuStreamQuery", {"host wait", handles<cuStreamQuery_params>, true}},
    {"cuEventElapsedTime", {"host wait", elapsed_time}},
    {"cuEventElapsedTime_v2", {"host wait", elapsed_time}},
    {"cuCtxSynchronize", {"device wait"}},
    {"cuCtxSynchronize_v2", {"device wait"}},
    {"cuCtxDestroy_v2", {"reset"}},
    {"cuDevicePrimaryCtxReset", {"reset"}},
    {"cuDevicePrimaryCtxReset_v2", {"reset"}},

    {"cuStreamCreate", {"create stream", create_stream}},
    {"cuStreamCreateWithPriority", {"create stream", create_stream}},
    SLUICE_DECODER("begin graph", handles, cuStreamBeginCapture),
    SLUICE_DECODER("begin graph", handles, cuStreamBeginCapture_v2),
    SLUICE_DECODER("begin graph", handles, cuStreamBeginCaptureToGraph),
    SLUICE_DECODER("end graph", handles, cuStreamEndCapture),

    SLUICE_DECODER("allocate", allocate, cuMemAlloc_v2),
    SLUICE_DECODER("allocate", allocate, cuMemAllocPitch_v2),
    SLUICE_DECODER("allocate", allocate, cuMemAllocAsync),
    SLUICE_DECODER("allocate", allocate, cuMemAllocFromPoolAsync),
    {"cuMemMap", {"allocate", map}},
    SLUICE_DECODER("allocate managed", allocate, cuMemAllocManaged),
    SLUICE_DECODER("pin", allocate, cuMemAllocHost_v2),
    SLUICE_DECODER("pin", allocate, cuMemHostAlloc),
    SLUICE_DECODER("pin", allocate, cuMemHostRegister_v2),
    SLUICE_DECODER("free", free, cuMemFree_v2),
    SLUICE_DECODER("free", free, cuMemFreeAsync),
    SLUICE_DECODER("free", free, cuMemFreeHost),
    SLUICE_DECODER("free", free, cuMemHostUnregister),
};
#undef SLUICE_DECODER

/// Families of functions whose arguments do not matter, by the start of their names.
constexpr std::pair<std::string_view, std::string_view> families[] = {
    {"cuDevicePrimaryCtxRetain", "start"}, {"cuCtxCreate", "start"},
    {"cuModuleLoad", "load"}, {"cuModuleGetFunction", "load"}, {"cuLibraryLoad", "load"},
    {"cuLibraryGet", "load"}, {"cuKernelGetFunction", "load"}, {"cuGraphInstantiate", "load"},
    {"cuStreamWaitValue", "signal"}, {"cuStreamWriteValue", "signal"}, {"cuStreamBatchMemOp", "signal"},
    {"cuSignalExternal", "signal"}, {"cuWaitExternal", "signal"}, {"cuIpcOpenEvent", "signal"},
    {"cuIpcGetEvent", "signal"}, {"cuCtxWaitEvent", "signal"}, {"cuCtxRecordEvent", "signal"},
    {"cuGreenCtxWaitEvent", "signal"}, {"cuGreenCtxRecordEvent", "signal"},
    {"cuMemPrefetch", "other"}, {"cuMemUnmap", "other"}, {"cuMemBatchDecompress", "other"},
    {"cuGraphicsMap", "other"}, {"cuGraphicsUnmap", "other"}, {"cuArrayCreate", "other"},
    {"cuArray3DCreate", "other"},
};
// clang-format on

}  // namespace

std::optional<Decoder> decoder_for(std::string_view function) {
  const bool per_thread = function.ends_with("_ptsz") || function.ends_with("_ptds");
  if (per_thread) function.remove_suffix(5);
  if (const auto found = decoders.find(function); found != decoders.end()) {
    Decoder decoder = found->second;
    decoder.per_thread = per_thread;
    return decoder;
  }
  for (const auto& [start, kind] : families) {
    if (function.starts_with(start)) return Decoder{kind};
  }
  return {};
}

}  // namespace sluice::tracer
