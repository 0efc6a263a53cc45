#include "requests.hpp"

#include <algorithm>

#include "scramble.hpp"

namespace kit {
namespace {

constexpr double ms_between_requests = 0.8;

Requests* open_requests = nullptr;

}  // namespace

Requests::Requests(Value* in, Value* out) : in_(in), out_(out) {
  std::fill_n(in, items, 0);
  std::fill_n(out, items, 0);
  open_requests = this;
}

Requests::~Requests() { open_requests = nullptr; }

std::string Requests::wrong() const {
  if (answered_ == count) return {};
  return std::to_string(answered_) + " of " + std::to_string(count) +
         " requests got the right answer before the next one was taken";
}

bool next_request(Request& request) {
  Requests* const all = open_requests;
  if (all == nullptr || all->sent_ == Requests::count) return false;
  await_arrival(ms_between_requests);
  const std::size_t first = all->sent_++ * most_request_items;
  for (std::size_t i = first; i < first + most_request_items; ++i)
    all->in_[i] = static_cast<Value>(i * i + 1);
  request = {all->in_ + first, all->out_ + first, most_request_items};
  all->arrival_ = std::chrono::steady_clock::now();
  return true;
}

void reply(const Request& request) {
  Requests* const all = open_requests;
  if (all == nullptr || all->answered_ + 1 != all->sent_) return;
  const std::chrono::duration<double, std::milli> time =
      std::chrono::steady_clock::now() - all->arrival_;
  all->slowest_ms_ = std::max(all->slowest_ms_, time.count());
  note_reply(request);
  const Value* const in = all->in_ + all->answered_ * most_request_items;
  const Value* const out = all->out_ + all->answered_ * most_request_items;
  const auto is_answer = [](Value given, Value answer) { return answer == scrambled(given); };
  if (std::equal(in, in + most_request_items, out, is_answer)) ++all->answered_;
}

}  // namespace kit
