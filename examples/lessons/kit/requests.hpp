#pragma once

#include <chrono>
#include <string>

#include "kit.hpp"

namespace kit {

/// Sends the requests of exercise 11 and checks their answers, for as long as it lives.
class Requests {
 public:
  static constexpr std::size_t count = 5;
  static constexpr std::size_t items = count * most_request_items;

  /// Borrows two pinned arrays of `items`.
  Requests(Value* in, Value* out);
  ~Requests();
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;

  /// Empty if each got the right answer.
  std::string wrong() const;
  /// The longest time from an arrival to its reply, by the host's clock.
  double slowest_ms() const { return slowest_ms_; }

 private:
  friend bool next_request(Request& request);
  friend void reply(const Request& request);

  Value* in_;
  Value* out_;
  std::size_t sent_ = 0;
  std::size_t answered_ = 0;
  std::chrono::steady_clock::time_point arrival_;
  double slowest_ms_ = 0;
};

// A GPU and the grader's stand-in each have their own version of these two.

/// Holds the calling thread.
void await_arrival(double ms);
/// Tells whoever looks for races that the host reads the answer now.
void note_reply(const Request& request);

}  // namespace kit
