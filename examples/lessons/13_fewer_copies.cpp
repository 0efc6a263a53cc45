// Lesson 13: not copying at all, and a second GPU. See docs/lessons/13_fewer_copies.md.

#include "support/plain.hpp"

using namespace course;
using kit::add;
using kit::scrambled;
using kit::work;

namespace {

constexpr std::size_t n = 1 << 22;
constexpr std::size_t bytes = n * sizeof(Value);

struct Comparison {
  Lesson& lesson;
  Value* h_in = pinned(n);
  Value* h_out = pinned(n);
  Value* data = on_device(n);
  Value* table = on_device(n);
  bool right = true;

  template <class Expected>
  Run run(const char* title, Expected expected, const Lesson::Issue& issue) {
    Run timed = lesson.time_calls(title, issue);
    right = is_right(h_out, n, expected) && right;
    return timed;
  }

  void chain() {
    const auto twice = [](Value i) { return scrambled(scrambled(i)); };
    const Run apart = run("two stages apart", twice, [&] {
      for (const Value* from : {h_in, h_out}) {
        CHECK(cudaMemcpy(data, from, bytes, cudaMemcpyHostToDevice));
        work(data, data, n);
        CHECK(cudaMemcpy(h_out, data, bytes, cudaMemcpyDeviceToHost));
      }
    });
    const Run chained = run("two stages chained", twice, [&] {
      // [chain]
      CHECK(cudaMemcpy(data, h_in, bytes, cudaMemcpyHostToDevice));
      work(data, data, n);
      work(data, data, n);  // Its input never left the device.
      CHECK(cudaMemcpy(h_out, data, bytes, cudaMemcpyDeviceToHost));
      // [/chain]
    });
    lesson.show({apart, chained}, sluice::By::engine);
    lesson.table({apart, chained});
    lesson.claim("speedup from chaining two stages", apart.ms / chained.ms, {.least = 1.25});
  }

  void keep() {
    const auto rounds = [&](const char* title, bool kept) {
      return run(
          title, [](Value i) { return 10 * i; },
          [&] {
            CHECK(cudaMemset(data, 0, bytes));
            // [keep]
            for (int round = 0; round < 10; ++round) {
              if (round == 0 || !kept)
                CHECK(cudaMemcpy(table, h_in, bytes, cudaMemcpyHostToDevice));
              add(data, data, table, n);
            }
            // [/keep]
            CHECK(cudaMemcpy(h_out, data, bytes, cudaMemcpyDeviceToHost));
          });
    };
    const std::vector runs{rounds("10 rounds, uploading each time", false),
                           rounds("10 rounds, table kept", true)};
    lesson.table(runs);
    lesson.claim("speedup from keeping the table", runs[0].ms / runs[1].ms, {.least = 2.5});
  }

  void batch() {
    const auto in_pieces = [&](const char* title, std::size_t piece) {
      return run(title, std::identity(), [&] {
        for (std::size_t first = 0; first < n; first += piece)
          CHECK(cudaMemcpyAsync(data + first, h_in + first, piece * sizeof(Value),
                                cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(h_out, data, bytes, cudaMemcpyDeviceToHost));
      });
    };
    const std::vector runs{in_pieces("4,096 uploads of 4 KiB", 1024),
                           in_pieces("1 upload of 16 MiB", n)};
    lesson.table(runs);
    lesson.claim("speedup from one copy in place of many", runs[0].ms / runs[1].ms, {.least = 5});
  }

  void share_out() {
    int count = 0;
    CHECK(cudaGetDeviceCount(&count));
    if (count < 2) {
      std::cout << "two GPUs: skipped, since there is only one\n\n";
      return;
    }
    std::vector<cudaStream_t> streams;
    std::vector<Value*> buffers;
    for (int gpu = 0; gpu < 2; ++gpu) {
      CHECK(cudaSetDevice(gpu));
      streams.push_back(new_streams(1).front());
      buffers.push_back(on_device(n));
    }
    const auto on = [&](const char* title, std::size_t gpus) {
      return run(title, scrambled, [&] {
        const std::size_t share = n / gpus, share_bytes = bytes / gpus;
        // [gpus]
        for (std::size_t g = 0; g < gpus; ++g) {
          CHECK(cudaSetDevice(static_cast<int>(g)));
          CHECK(cudaMemcpyAsync(buffers[g], h_in + g * share, share_bytes, cudaMemcpyHostToDevice,
                                streams[g]));
          work(buffers[g], buffers[g], share, streams[g]);
          CHECK(cudaMemcpyAsync(h_out + g * share, buffers[g], share_bytes, cudaMemcpyDeviceToHost,
                                streams[g]));
        }
        for (std::size_t g = 0; g < gpus; ++g) CHECK(cudaStreamSynchronize(streams[g]));
        // [/gpus]
      });
    };
    const std::vector runs{on("one GPU", 1), on("two GPUs", 2)};
    lesson.show(runs, sluice::By::engine);
    lesson.table(runs);
    lesson.claim("speedup from a second GPU", runs[0].ms / runs[1].ms, {.least = 1.3, .most = 2.1});
  }
};

}  // namespace

void teach(Lesson& lesson) {
  Comparison all{lesson};
  all.chain();
  all.keep();
  all.batch();
  all.share_out();
  lesson.claim("every run gives the right result", all.right);
}
