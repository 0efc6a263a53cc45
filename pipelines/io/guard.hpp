#pragma once

#include <csetjmp>
#include <exception>

namespace sluice::io {

/// Carries an exception from a callback past the frames of a C library, which it may not unwind.
/// It travels by `longjmp`, so no frame between `call` and `callback` may hold an object with a
/// destructor. After an exception, the library's state is good only for destroying.
class Guard {
 public:
  /// Runs `calls` into the library, and throws what a callback threw, now or earlier.
  template <class Calls>
  void call(Calls calls) {
    if (!error_) {
      if (setjmp(exit_) == 0) return calls();
    }
    std::rethrow_exception(error_);
  }

  /// Runs the `body` of a callback. If that throws, this does not return.
  template <class Body>
  void callback(Body body) noexcept {
    try {
      return body();
    } catch (...) {
      error_ = std::current_exception();
    }
    std::longjmp(exit_, 1);
  }

 private:
  std::jmp_buf exit_{};
  std::exception_ptr error_;
};

}  // namespace sluice::io
