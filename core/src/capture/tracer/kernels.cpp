#include "capture/tracer/kernels.hpp"

#include <dlfcn.h>

#include <cstring>
#include <string_view>

namespace sluice::tracer {
namespace {

using ParameterQuery = CUresult (*)(CUfunction, std::size_t, std::size_t*, std::size_t*);

/// The driver is not linked, so that the tracer can be built and checked where there is none.
ParameterQuery find_query(const char* name) {
  void* const driver = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? reinterpret_cast<ParameterQuery>(::dlsym(driver, name)) : nullptr;
}

/// The arguments of a launch that gives them as one block. Empty if it does not.
std::string_view packed_arguments(void** extra) {
  const char* data = nullptr;
  std::size_t bytes = 0;
  for (; extra != nullptr && extra[0] != nullptr; extra += 2) {
    const auto key = reinterpret_cast<std::uintptr_t>(extra[0]);
    if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) data = static_cast<const char*>(extra[1]);
    if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) bytes = *static_cast<std::size_t*>(extra[1]);
  }
  return {data, data != nullptr ? bytes : 0};
}

std::uint64_t as_number(std::string_view argument) {
  std::uint64_t value = 0;
  // A hash is kept to 32 bits, so that it is never taken for an address.
  if (argument.size() > sizeof value)
    return static_cast<std::uint32_t>(std::hash<std::string_view>{}(argument));
  std::memcpy(&value, argument.data(), argument.size());
  return value;
}

}  // namespace

std::uint32_t Kernels::number(const char* name) {
  const std::string_view text = name != nullptr ? name : "";
  const std::lock_guard lock(mutex_);
  if (const auto known = numbers_.find(text); known != numbers_.end()) return known->second;
  const auto next = static_cast<std::uint32_t>(numbers_.size());
  numbers_.emplace(text, next);
  log_.write(Line().begin("symbol").number("kernel", next).text("name", text));
  return next;
}

std::shared_ptr<const Kernels::Signature> Kernels::signature(CUfunction function,
                                                             const char* name) {
  {
    const std::lock_guard lock(mutex_);
    const auto known = signatures_.find({function, name});
    if (known != signatures_.end()) return known->second;
  }
  // A launch takes either of two kinds of handle, and each kind has a query of its own.
  static const ParameterQuery queries[] = {find_query("cuKernelGetParamInfo"),
                                           find_query("cuFuncGetParamInfo")};
  Signature found{.kernel = number(name)};
  for (const ParameterQuery query : queries) {
    if (query == nullptr || !found.parameters.empty()) continue;
    for (Parameter next;
         query(function, found.parameters.size(), &next.offset, &next.bytes) == CUDA_SUCCESS;)
      found.parameters.push_back(next);
  }
  const std::lock_guard lock(mutex_);
  return signatures_[{function, name}] = std::make_shared<const Signature>(std::move(found));
}

void Kernels::describe_launch(Line& line, CUfunction function, const char* name, void** arguments,
                              void** extra) {
  const auto known = signature(function, name);
  const std::string_view packed = packed_arguments(extra);
  std::vector<std::uint64_t> values;
  values.reserve(known->parameters.size());
  for (const auto& [offset, bytes] : known->parameters) {
    if (arguments == nullptr && offset + bytes > packed.size()) break;
    const char* const data = arguments != nullptr
                                 ? static_cast<const char*>(arguments[values.size()])
                                 : packed.data() + offset;
    values.push_back(as_number({data, bytes}));
  }
  line.number("kernel", known->kernel).numbers("arguments", values);
}

void Kernels::forget_handles() {
  const std::lock_guard lock(mutex_);
  signatures_.clear();
}

}  // namespace sluice::tracer
