#include <algorithm>
#include <array>
#include <utility>

#include "stand_in/machine.hpp"

namespace {

struct ErrorWords {
  cudaError_t error;
  const char* name;
  const char* text;
};

ErrorWords words_for(cudaError_t error) {
#define WORDS(code, text) \
  ErrorWords { code, #code, text }
  constexpr std::array all{
      WORDS(cudaSuccess, "no error"),
      WORDS(cudaErrorInvalidValue, "invalid argument"),
      WORDS(cudaErrorMemoryAllocation, "out of memory"),
      WORDS(cudaErrorInvalidMemcpyDirection, "no such direction of a copy"),
      WORDS(cudaErrorInvalidDevice, "invalid device ordinal"),
      WORDS(cudaErrorInvalidResourceHandle, "invalid resource handle"),
      WORDS(cudaErrorIllegalState, "the call does not fit the stream's state"),
      WORDS(cudaErrorNotReady, "device not ready"),
      WORDS(cudaErrorIllegalAddress, "a kernel touched memory that it may not"),
      WORDS(cudaErrorHostMemoryAlreadyRegistered, "the memory is registered already"),
      WORDS(cudaErrorHostMemoryNotRegistered, "the memory is not registered"),
      WORDS(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
      WORDS(cudaErrorStreamCaptureInvalidated, "an earlier error has spoilt the capture"),
      WORDS(cudaErrorStreamCaptureMerge, "the call would join two captures"),
      WORDS(cudaErrorStreamCaptureUnmatched, "the capture began on another stream"),
      WORDS(cudaErrorStreamCaptureUnjoined, "a stream has not rejoined the capture"),
      WORDS(cudaErrorStreamCaptureIsolation, "a capture would wait for work outside it"),
      WORDS(cudaErrorStreamCaptureImplicit, "the default stream would wait for a capture"),
      WORDS(cudaErrorCapturedEvent, "the event was recorded in a capture"),
      WORDS(cudaErrorStreamCaptureWrongThread, "the capture began on another thread"),
  };
#undef WORDS
  const auto* const found = std::ranges::find(all, error, &ErrorWords::error);
  return found != all.end()
             ? *found
             : ErrorWords{error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

cudaError_t cudaGetLastError() {
  return std::exchange(course::stand_in::this_thread().last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() { return course::stand_in::this_thread().last_error; }

const char* cudaGetErrorName(cudaError_t error) { return words_for(error).name; }

const char* cudaGetErrorString(cudaError_t error) { return words_for(error).text; }

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
