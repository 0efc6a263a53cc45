#include <string>
#include <type_traits>

#include <sluice/device/stream.hpp>
#include <sluice/error.hpp>

#include "matmul/product.hpp"

#ifdef SLUICE_CUBLAS_PATH
#include <cublas_v2.h>
#include <dlfcn.h>
#endif

namespace sluice::pipelines {
namespace {

[[noreturn]] void throw_missing(const std::string& cause) {
  throw DeviceError("cuBLAS cannot be loaded (" + cause + "); install it, or use --kernel tiled");
}

}  // namespace

#ifdef SLUICE_CUBLAS_PATH
namespace {

void* open_library() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  // Where the loader looks, and then in the toolkit that this was built with.
  for (const std::string& path : {name, SLUICE_CUBLAS_PATH "/" + name}) {
    if (void* const library = dlopen(path.c_str(), RTLD_LAZY)) return library;
  }
  throw_missing(name + " is missing or damaged");
}

/// It stays loaded until the process ends.
struct Library {
  void* file = open_library();

  template <class Function>
  Function* find(const char* name) const {
    void* const address = dlsym(file, name);
    if (address == nullptr) throw_missing(std::string("it lacks ") + name);
    return reinterpret_cast<Function*>(address);
  }

#define SLUICE_FIND(member, name) decltype(name)* member = find<decltype(name)>(#name)
  SLUICE_FIND(create, cublasCreate_v2);
  SLUICE_FIND(destroy, cublasDestroy_v2);
  SLUICE_FIND(set_stream, cublasSetStream_v2);
  SLUICE_FIND(set_workspace, cublasSetWorkspace_v2);
  SLUICE_FIND(sgemm, cublasSgemm_v2);
  SLUICE_FIND(dgemm, cublasDgemm_v2);
  SLUICE_FIND(describe, cublasGetStatusString);
#undef SLUICE_FIND
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

void check(cublasStatus_t status, const std::string& call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(call + " failed: " + library().describe(status) +
                    "; lower --device-memory, or use --kernel tiled");
}

}  // namespace

Cublas::Cublas(const Device& device) {
  // The handle is made inside a launch, so that the device is current.
  Stream::default_stream(device).launch({.name = "start cuBLAS", .on_gpu = [this](CudaStream) {
                                           cublasHandle_t handle = nullptr;
                                           check(library().create(&handle), "cublasCreate");
                                           handle_ = std::shared_ptr<cublasContext>(
                                               handle, library().destroy);
                                         }});
}

template <class T>
void Cublas::multiply(CudaStream stream, const Product<T>& product,
                      std::span<std::byte> workspace) const {
  auto* const handle = static_cast<cublasHandle_t>(handle_.get());
  // In this order, since a new stream resets the workspace.
  check(library().set_stream(handle, stream), "cublasSetStream");
  if (workspace.size() >= least_workspace)
    check(library().set_workspace(handle, workspace.data(), workspace.size()),
          "cublasSetWorkspace");

  const auto rows = static_cast<int>(product.extents.rows);
  const auto inner = static_cast<int>(product.extents.inner);
  const auto columns = static_cast<int>(product.extents.columns);
  const T one = 1;
  const T keep = product.adds ? 1 : 0;
  // cuBLAS is column-major, and so sees the transposes: C' = B'·A'. By default it uses no TF32.
  const auto call = [&](auto gemm) {
    check(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, columns, rows, inner, &one, product.b, columns,
               product.a, inner, &keep, product.c, columns),
          "cuBLAS's product");
  };
  if constexpr (std::is_same_v<T, float>) {
    call(library().sgemm);
  } else {
    call(library().dgemm);
  }
}
#else
Cublas::Cublas(const Device&) { throw_missing("this build has none"); }

template <class T>
void Cublas::multiply(CudaStream, const Product<T>&, std::span<std::byte>) const {
  throw_missing("this build has none");
}
#endif

template void Cublas::multiply(CudaStream, const Product<float>&, std::span<std::byte>) const;
template void Cublas::multiply(CudaStream, const Product<double>&, std::span<std::byte>) const;

}  // namespace sluice::pipelines
