#include <atomic>
#include <latch>

#include <sluice/sluice.hpp>

#include "core/pipeline/common.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

namespace fs = std::filesystem;

void double_file(Pipeline& job, const JobFiles& files) {
  job.output(job.map("twice", Twice{}, job.input<int>(read_file(files.input))),
             write_file(files.outputs.at(0)));
}

struct Folders {
  /// File i has 37 i numbers.
  std::vector<JobFiles> numbered_files(std::size_t count) const {
    fs::create_directory(folder / "in");
    for (std::size_t i = 0; i < count; ++i)
      write_text(folder / ("in/" + std::to_string(100 + i)), as_text(series(37 * i)));
    return list_files({folder / "in"}, {folder / "out/{}.raw"}).jobs;
  }

  static bool is_done(const std::vector<JobFiles>& jobs, std::size_t i) {
    const fs::path& output = jobs[i].outputs[0];
    return exists(output) && read_text(output) == as_text(series(37 * i, 0, 2));
  }

  TempFolder folder;
  /// It runs four jobs at once.
  Runtime runtime{{.backend = backend(), .threads = 3}};
};

}  // namespace

TEST_CASE_FIXTURE(Folders, "a folder's files are listed in order, and the rest is counted") {
  fs::create_directories(folder / "in/inner");
  for (const char* name : {"in/b.x.png", "in/a.jpg", "in/.hidden", "in/notes.txt"})
    write_text(folder / name, "");
  const auto wanted = [](const fs::path& path) { return path.extension() != ".txt"; };
  const FileList list = list_files({folder / "in/notes.txt", folder / "in"},
                                   {"{}/{}.npy", "same/", folder.path()}, wanted);
  CHECK(list.passed_over == 3);
  REQUIRE(list.jobs.size() == 3);
  CHECK(list.jobs[0].input == folder / "in/notes.txt");
  CHECK(list.jobs[1].input == folder / "in/a.jpg");
  CHECK(list.jobs[2].outputs ==
        std::vector<fs::path>{"b.x/b.x.npy", "same/b.x.png", folder / "b.x.png"});
}

TEST_CASE_FIXTURE(Folders, "no output may be another job's output or input") {
  check_error([] { list_files({"a.jpg", "b/a.png"}, {"{}.npy"}); },
              {"a.jpg and b/a.png", "a.npy", "rename"});
  check_error([] { list_files({"a.jpg", "b.jpg"}, {"out"}); }, {"put {} in"});
  check_error([] { list_files({"a.png", "./ax.png"}, {"{}x.png"}); },
              {"for a.png would replace the input ./ax.png"});
  fs::create_symlink("a.npy", folder / "b.npy");
  write_text(folder / "a.npy", "");
  check_error([&] { list_files({"a", "b"}, {folder / "{}.npy"}); }, {"would both"});
  CHECK(list_files({"a.png", "b.png"}, {"./"}).jobs.size() == 2);
}

TEST_CASE_FIXTURE(Folders, "each file gets its job, and several are under way at once") {
  const auto jobs = numbered_files(40);
  std::latch all_four(4);
  std::atomic<int> opened = 0;
  std::vector<std::uint64_t> told;
  const auto define = [&](Pipeline& job, const JobFiles& files) {
    if (opened++ < 4) all_four.arrive_and_wait();
    double_file(job, files);
  };
  run_each(runtime, jobs, define,
           {.progress = [&](const Progress& at) { told.push_back(at.items); }});
  for (std::size_t i = 0; i < jobs.size(); ++i) CHECK(is_done(jobs, i));
  CHECK(std::ranges::is_sorted(told));
  CHECK(told.back() == 40);
  run_each(runtime, {}, double_file);
}

TEST_CASE_FIXTURE(Folders, "the first bad file ends the run, after all that come before it") {
  const auto jobs = numbered_files(60);
  write_text(jobs[20].input, "x");
  fs::remove(jobs[22].input);
  check_error([&] { run_each(runtime, jobs, double_file); }, {jobs[20].input.string(), "1 bytes"});
  for (std::size_t i = 0; i < jobs.size(); ++i)
    CHECK((is_done(jobs, i) || (i >= 20 && !exists(jobs[i].outputs[0]))));

  std::vector<fs::path> bad;
  const auto note = [&](const JobFiles& files, const InputError&) { bad.push_back(files.input); };
  run_each(runtime, jobs, double_file, {.keep_going = note});
  CHECK(bad == std::vector{jobs[20].input, jobs[22].input});
  for (std::size_t i = 0; i < jobs.size(); ++i) CHECK(is_done(jobs, i) == (i != 20 && i != 22));
}

TEST_CASE_FIXTURE(Folders, "a failure or a stop cancels the jobs that are under way") {
  const auto jobs = numbered_files(9);
  for (const bool fails : {true, false}) {
    std::stop_source stop;
    std::latch waiting(3);
    std::atomic<int> opened = 0;
    const auto define = [&](Pipeline& job, const JobFiles& files) {
      ++opened;
      if (files.input == jobs[0].input) {
        waiting.wait();
        if (fails) throw Error("the disk is full");
        stop.request_stop();
      }
      const auto never = job.channel<int>();
      job.source("never", writes(never), [&](Chunk& chunk, Rows<int>) {
        waiting.count_down();
        block_until_stopped(chunk);
        return std::uint64_t{0};
      });
      job.output(never, write_file(files.outputs[0]));
    };
    const EachOptions options{.keep_going = [](const JobFiles&, const InputError&) {},
                              .stop = stop.get_token()};
    check_error<Error>([&] { run_each(runtime, jobs, define, options); },
                       {fails ? "the disk is full" : "cancelled"});
    CHECK(opened == 4);
    CHECK(fs::is_empty(folder / "out"));
  }
}

TEST_CASE_FIXTURE(Folders, "the budgets hold for all jobs together, and a large job runs alone") {
  constexpr std::uint64_t budget = 16_MiB;
  const auto jobs = numbered_files(24);
  const Ints in = series(2_MiB);
  std::vector<fs::path> reported;
  std::atomic<int> alone = 0;
  const auto open = [&](const JobFiles& files) {
    // One item of the wide job, in and out, takes half of all there is.
    const bool wide = files.input == jobs[10].input || files.input == jobs[17].input;
    const auto prepare = [&, wide, files](const Schedule& schedule) {
      alone += schedule.device_memory == budget ? 1 : 0;
      Pipeline job;
      const auto numbers = job.input(in, {.width = wide ? 1_MiB : 1});
      job.output(job.map("twice", Twice{}, numbers), write_file("/dev/null"));
      return Steps{runtime.prepare(job, schedule)};
    };
    return FileJob{prepare, [&reported, files] { reported.push_back(files.input); }};
  };
  run_each(runtime, jobs, open, {.schedule = {.device_memory = budget, .pinned_memory = budget}});
  CHECK(alone == 2);
  CHECK(reported.size() == 24);
  CHECK(std::ranges::is_sorted(reported));
  for (const Memory memory : {Memory::device, Memory::pinned})
    CHECK(runtime.device().memory_use(memory).peak_bytes <= budget);
  check_error([&] { run_each(runtime, jobs, open, {.schedule = {.device_memory = 1_MiB}}); },
              {jobs[10].input.string(), "raise device_memory"});
}

TEST_CASE_FIXTURE(Folders, "jobs of one size take their memory from those before") {
  const auto jobs = numbered_files(100);
  for (const JobFiles& files : jobs) write_text(files.input, as_text(series(400'000)));
  run_each(runtime, jobs, double_file, {.schedule = {.device_memory = 16_MiB}});
  // Each of the four threads needs a block, which the pool may free while that thread is held up.
  CHECK(runtime.device().memory_use(Memory::device).allocations <= 16);
}
