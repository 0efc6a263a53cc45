// Uses nothing that the core defines, so that the command can load it as a module.

#include <sluice/mpi/team.hpp>

#include <algorithm>
#include <climits>

namespace sluice::mpi {
namespace {

Team::Place place_in(MPI_Comm communicator) {
  int rank = 0;
  int ranks = 0;
  int local_rank = 0;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &ranks);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  return {static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks),
          static_cast<std::uint32_t>(local_rank)};
}

/// An alarm is an empty message to every other rank; nothing else is sent point to point.
class MpiTeam final : public Team {
 public:
  explicit MpiTeam(MPI_Comm communicator) : Team(place_in(communicator)) {
    MPI_Comm_dup(communicator, &communicator_);
    // Ranks that cannot talk cannot agree to stop, so a failure in MPI aborts them all. No call
    // below then needs its result checked.
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  }

  ~MpiTeam() override {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_free(&communicator_);
  }

  bool alarmed() override {
    int waiting = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, communicator_, &waiting, MPI_STATUS_IGNORE);
    return waiting != 0;
  }

 private:
  struct Header {
    std::uint64_t bytes;
    std::uint64_t alarm;
  };

  std::vector<std::string> exchange(const std::string& mine, bool alarm) override {
    std::vector<MPI_Request> sent(place.ranks, MPI_REQUEST_NULL);
    for (std::uint32_t to = 0; alarm && to < place.ranks; ++to)
      MPI_Isend(nullptr, 0, MPI_BYTE, static_cast<int>(to), 0, communicator_, &sent[to]);

    const Header header{mine.size(), alarm ? 1U : 0U};
    std::vector<Header> headers(place.ranks);
    MPI_Allgather(&header, 2, MPI_UINT64_T, headers.data(), 2, MPI_UINT64_T, communicator_);
    for (std::uint32_t from = 0; from < place.ranks; ++from) {
      if (headers[from].alarm != 0)
        MPI_Recv(nullptr, 0, MPI_BYTE, static_cast<int>(from), 0, communicator_, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(static_cast<int>(sent.size()), sent.data(), MPI_STATUSES_IGNORE);
    return gather_bytes(mine, headers);
  }

  /// In rounds, since MPI counts bytes in `int`.
  std::vector<std::string> gather_bytes(const std::string& mine,
                                        const std::vector<Header>& headers) {
    const std::uint64_t longest = std::ranges::max(headers, {}, &Header::bytes).bytes;
    const std::uint64_t piece = std::min<std::uint64_t>(longest, INT_MAX / place.ranks);
    std::vector<std::string> all(place.ranks);
    std::string round;
    for (std::uint64_t done = 0; done < longest; done += piece) {
      round.resize(piece * place.ranks);
      if (done < mine.size()) mine.copy(&round[piece * place.rank], piece, done);
      MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, round.data(), static_cast<int>(piece), MPI_BYTE,
                    communicator_);
      for (std::uint32_t from = 0; from < place.ranks; ++from)
        all[from].append(round, piece * from,
                         std::min(piece, headers[from].bytes - all[from].size()));
    }
    return all;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
};

}  // namespace

std::shared_ptr<Team> team(MPI_Comm communicator) {
  return std::make_shared<MpiTeam>(communicator);
}

}  // namespace sluice::mpi
