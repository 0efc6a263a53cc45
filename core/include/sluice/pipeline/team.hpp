#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace sluice {

/// The processes that share each job of a `Runtime`; `sluice::mpi::team` makes one, or derive your
/// own for another transport. All of them make the same calls in the same order, from one thread at
/// a time.
class Team {
 public:
  struct Place {
    std::uint32_t rank = 0;
    std::uint32_t ranks = 1;
    /// Among the ranks on this machine.
    std::uint32_t local_rank = 0;
  };

  explicit Team(const Place& here) : place(here) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  /// Calls `part` on each rank, and returns the bytes that each returned, in rank order. If `part`
  /// throws on any rank, all ranks throw the error of the lowest such rank, and runs within `part`
  /// stop at their next chunk. Wrap in it whatever may fail on one rank alone, or the other ranks
  /// will wait for ever.
  std::vector<std::string> gather(const std::function<std::string()>& part);
  /// The same with nothing to return.
  void together(const std::function<void()>& part);

  /// Whether another rank has raised an alarm: it has failed, and is waiting in the next `exchange`
  /// with `alarm` set. It does not block.
  virtual bool alarmed() = 0;

  const Place place;

 protected:
  /// Waits for all ranks, and returns what each passed, in rank order. It ends all alarms.
  virtual std::vector<std::string> exchange(const std::string& mine, bool alarm) = 0;

 private:
  /// The error that the last exchange threw on all ranks, so that an enclosing `gather` can pass it
  /// on without another exchange.
  std::string agreed_;
};

}  // namespace sluice
