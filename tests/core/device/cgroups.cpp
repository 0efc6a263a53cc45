#include <sluice/units.hpp>

#include "device/cgroup_memory.hpp"
#include "device/host_memory.hpp"
#include "graph/cores.hpp"
#include "support/checks.hpp"

namespace sluice::test {
namespace {

/// Stands in for the root of the file system.
struct StandInRoot {
  void put(const std::string& file, std::string_view text) const {
    std::filesystem::create_directories((folder / file).parent_path());
    write_text(folder / file, text);
  }
  detail::CgroupMemory memory() const { return detail::cgroup_memory(folder.path()); }
  std::optional<std::uint32_t> cores() const { return detail::cgroup_cores(folder.path()); }

  TempFolder folder;
};

}  // namespace

TEST_CASE_FIXTURE(StandInRoot, "the tightest of nested version 2 groups holds, less its cache") {
  CHECK(memory().limit == detail::CgroupMemory::unlimited);
  put("proc/self/cgroup", "0::/job/step\n");
  put("proc/self/mountinfo",
      "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
      "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  CHECK(memory().room == detail::CgroupMemory::unlimited);

  put("sys/fs/cgroup/job/memory.max", "1000\n");
  put("sys/fs/cgroup/job/memory.current", "900\n");
  // `file` includes shared memory, which cannot be dropped.
  put("sys/fs/cgroup/job/memory.stat",
      "anon 300\nfile 550\nshmem 50\ninactive_file 400\nactive_file 100\nslab_reclaimable 20\n");
  CHECK(memory().limit == 1000);
  CHECK(memory().room == 620);

  put("sys/fs/cgroup/job/step/memory.max", "800\n");
  put("sys/fs/cgroup/job/step/memory.current", "10\n");
  CHECK(memory().limit == 800);
  CHECK(memory().room == 620);
  put("sys/fs/cgroup/job/step/memory.current", "810\n");
  CHECK(memory().room == 0);
}

TEST_CASE_FIXTURE(StandInRoot, "a container with its own view of the groups has its limit on top") {
  put("proc/self/cgroup", "0::/\n");
  put("proc/self/mountinfo", "30 20 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n");
  put("sys/fs/cgroup/memory.max", "4096\n");
  CHECK(memory().limit == 4096);
  CHECK(memory().room == 4096);
}

TEST_CASE_FIXTURE(StandInRoot, "version 1 groups are found where only a part of them is mounted") {
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc/inner\n0::/\n");
  put("proc/self/mountinfo",
      "37 36 0:33 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
      "39 36 0:36 /elsewhere /mnt rw - cgroup cgroup rw,memory\n"
      "40 36 0:36 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "2000\n");
  put("sys/fs/cgroup/memory/inner/memory.usage_in_bytes", "1900\n");
  put("sys/fs/cgroup/memory/inner/memory.stat",
      "inactive_file 1\ntotal_inactive_file 1000\ntotal_active_file 400\n");
  CHECK(memory().limit == 2000);
  CHECK(memory().room == 1500);
  put("sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit 1200\n");
  CHECK(memory().limit == 1200);
}

TEST_CASE_FIXTURE(StandInRoot, "the tightest quota of cores counts, in either version") {
  put("proc/self/cgroup", "6:cpuset:/a\n5:cpu,cpuacct:/docker/abc/old\n0::/a/b\n");
  put("proc/self/mountinfo",
      "30 20 0:26 / /new rw - cgroup2 cgroup2 rw\n"
      "36 20 0:32 / /sets rw - cgroup cgroup rw,cpuset\n"
      "37 20 0:33 /docker/abc /cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
  put("new/a/b/cpu.max", "max 100000\n");
  CHECK(!cores());
  put("new/cpu.max", "800000 100000\n");
  put("cpu/old/cpu.cfs_period_us", "100000\n");
  put("cpu/old/cpu.cfs_quota_us", "-1\n");
  CHECK(cores() == 8);
  put("new/a/cpu.max", "250000 100000\n");
  CHECK(cores() == 3);
  put("cpu/old/cpu.cfs_quota_us", "200000\n");
  CHECK(cores() == 2);
}

TEST_CASE("memory that a container has no room for is refused, with its limit") {
  const auto ask = [](std::uint64_t bytes) {
    detail::check_container_room("the table", bytes, "shorten it", {.limit = 1_GiB, .room = 8_MiB});
  };
  CHECK_NOTHROW(ask(7_MiB));
  check_error<OutOfMemory>([&] { ask(7_MiB + 1); },
                           {"the table", "8 MiB left", "limit of 1 GiB", "shorten it"});
}

}  // namespace sluice::test
