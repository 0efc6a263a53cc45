// What `write_file` does with each kind of name, and what a file keeps when it is replaced.

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include <sluice/graph/files.hpp>

#include "graph/files/descriptor.hpp"
#include "support/checks.hpp"
#include "support/child.hpp"

namespace sluice::test {
namespace {

namespace fs = std::filesystem;
using detail::Descriptor;

void put(const fs::path& path, std::string_view text) {
  const auto writer = write_file(path).open();
  writer->write(0, std::as_bytes(std::span(text)));
  writer->finish(text.size());
}

void append(const Descriptor& file, std::string_view text) {
  REQUIRE(::write(file.number(), text.data(), text.size()) == std::ssize(text));
}

/// "owner:group mode"
std::string owner_and_mode(const fs::path& path) {
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  return fmt::format("{}:{} {:o}", status.st_uid, status.st_gid, status.st_mode & 07777U);
}

constexpr const char* acl_name = "system.posix_acl_access";

/// An ACL as the kernel stores it, which names one group. The arguments are rights, as in a mode.
std::string acl_of(unsigned owner, unsigned own_group, unsigned group_77, unsigned others) {
  constexpr unsigned nobody = ~0U;
  const std::array<unsigned, 11> words{
      2,  0x01 | owner << 16, nobody, 0x04 | own_group << 16, nobody, 0x08 | group_77 << 16,
      77, 0x10 | 6U << 16,    nobody, 0x20 | others << 16,    nobody};
  return {reinterpret_cast<const char*>(words.data()), sizeof(words)};
}

bool set_attribute(const fs::path& path, const char* name, const std::string& value) {
  return ::setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
}

std::string attribute(const fs::path& path, const char* name) {
  std::array<char, 256> value{};
  const auto size = ::getxattr(path.c_str(), name, value.data(), value.size());
  return size < 0 ? "none" : std::string(value.data(), static_cast<std::size_t>(size));
}

/// A file of user 11 and group 22, in a folder that anybody may write to.
struct ForeignFile {
  ForeignFile() {
    fs::permissions(folder.path(), fs::perms::all);
    write_text(path, "old");
    is_foreign = ::chown(path.c_str(), 11, 22) == 0;
  }

  /// Replaces it as user 33 of group 44, who is also in `groups`. Returns the error, if any.
  std::string replace_as_another(const std::vector<gid_t>& groups = {}) const {
    return in_child([&] {
      if (::setgroups(groups.size(), groups.data()) != 0 || ::setgid(44) != 0 || ::setuid(33) != 0)
        return "cannot change the user";
      put(path, "new");
      return "";
    });
  }

  TempFolder folder;
  fs::path path = folder / "file";
  bool is_foreign = false;
};

bool has_users_and_attributes() {
  const ForeignFile file;
  return file.is_foreign && set_attribute(file.path, acl_name, acl_of(6, 4, 0, 4)) &&
         set_attribute(file.path, "user.origin", "lab");
}

const auto needs_root = doctest::skip(!has_users_and_attributes());

}  // namespace

TEST_SUITE_BEGIN("cpu");

TEST_CASE("the name of an open descriptor is written through") {
  const TempFolder folder;
  for (const int mode : {O_APPEND, 0}) {
    const Descriptor log(
        ::open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | mode, 0600));
    const std::string number = std::to_string(log.number());
    fs::remove(folder / "link");
    fs::create_symlink("/dev/fd/" + number, folder / "link");
    append(log, "before ");
    put("/dev/fd/" + number, "a");
    put("/proc/self/fd/" + number, "b");
    put("/proc/thread-self/fd/" + number, "c");
    put(folder / "link", "d");
    append(log, " after");
    CHECK(read_text(folder / "log") == "before abcd after");
    CHECK(write_file(folder / "link").seekable == (mode == 0));
  }
}

TEST_CASE("another process's descriptor is appended to, and a socket is written") {
  const TempFolder folder;
  const Descriptor log(::open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  append(log, "before ");
  const std::string name = fmt::format("/proc/{}/fd/{}", ::getpid(), log.number());
  CHECK(in_child([&] { return put(name, "a"), ""; }).empty());
  append(log, " after");
  CHECK(read_text(folder / "log") == "before a after");

  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const Descriptor near(ends[0]);
  const Descriptor far(ends[1]);
  const std::string text(10'000, 'x');
  put(near.proc_name(), text);
  std::string received(text.size(), '\0');
  CHECK(::recv(far.number(), received.data(), received.size(), MSG_WAITALL) == std::ssize(text));
  CHECK(received == text);
}

TEST_CASE("a descriptor that is closed, or open only for reading, is refused") {
  const TempFolder folder;
  write_text(folder / "input", "precious");
  const Descriptor input(::open((folder / "input").c_str(), O_RDONLY));
  check_error([&] { write_file(input.proc_name()); }, {"open only for reading"});
  check_error([&] { write_file("/dev/fd/987"); }, {"/dev/fd/987", "not open"});
  CHECK(read_text(folder / "input") == "precious");
}

TEST_CASE("a closed pipe is an error, and leaves the process and its signals as they were") {
  const std::string said = in_child([] {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) return std::string("no pipe");
    const auto writer = write_file("/dev/fd/" + std::to_string(ends[1])).open();
    ::close(ends[0]);
    try {
      writer->write(0, std::as_bytes(std::span("text")));
    } catch (const Error& error) {
      sigset_t blocked;
      ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
      const bool untouched =
          ::sigismember(&blocked, SIGPIPE) == 0 && std::signal(SIGPIPE, SIG_DFL) == SIG_DFL;
      return std::string(untouched ? error.what() : "the signal was changed");
    }
    return std::string("no error");
  });
  CHECK_MESSAGE(said.ends_with("Broken pipe"), said);
}

TEST_CASE("symbolic links are followed, also to a file that is not there yet") {
  const TempFolder folder;
  fs::create_directory(folder / "data");
  fs::create_symlink("data/second", folder / "first");
  fs::create_symlink("file", folder / "data/second");
  put(folder / "first", "new");
  CHECK(read_text(folder / "data/file") == "new");
  CHECK((fs::is_symlink(folder / "first") && fs::is_symlink(folder / "data/second")));

  fs::create_symlink("nowhere/file", folder / "astray");
  fs::create_symlink("loop", folder / "loop");
  check_error([&] { write_file(folder / "astray"); }, {"astray", "No such file"});
  check_error([&] { write_file(folder / "loop"); }, {"loop", "Too many levels"});
  check_error([&] { write_file(folder / std::string(300, 'n')); }, {"too long"});
}

TEST_CASE("the other hard links of a replaced file keep the old content") {
  const TempFolder folder;
  write_text(folder / "file", "old");
  fs::create_hard_link(folder / "file", folder / "backup");
  put(folder / "file", "new");
  CHECK(read_text(folder / "file") == "new");
  CHECK(read_text(folder / "backup") == "old");
}

TEST_CASE("the unfinished successor of a private file is private") {
  const TempFolder folder;
  write_text(folder / "file", "old");
  fs::permissions(folder / "file", fs::perms(0600));
  const Sink sink = write_file(folder / "file");
  sink.join(1, true);
  const auto writer = sink.open();
  CHECK(fs::status(folder / ".sluice-00000001.part").permissions() == fs::perms(0600));
}

TEST_CASE_FIXTURE(ForeignFile, "a file keeps its owner, group, ACL and attributes" * needs_root) {
  REQUIRE(set_attribute(path, acl_name, acl_of(6, 4, 0, 4)));
  REQUIRE(set_attribute(path, "user.origin", "lab"));
  put(path, "new");
  CHECK(read_text(path) == "new");
  CHECK(owner_and_mode(path) == "11:22 664");
  CHECK(attribute(path, acl_name) == acl_of(6, 4, 0, 4));
  CHECK(attribute(path, "user.origin") == "lab");
}

TEST_CASE_FIXTURE(ForeignFile, "a file does not gain the ACL of its folder" * needs_root) {
  fs::permissions(path, fs::perms(0660));
  REQUIRE(set_attribute(folder.path(), "system.posix_acl_default", acl_of(6, 4, 6, 0)));
  put(path, "new");
  CHECK(owner_and_mode(path) == "11:22 660");
  CHECK(attribute(path, acl_name) == "none");
}

TEST_CASE_FIXTURE(ForeignFile, "who cannot keep the owner gives nobody more access" * needs_root) {
  SUBCASE("a member keeps the group") {
    fs::permissions(path, fs::perms(0660));
    CHECK(replace_as_another({22}).empty());
    CHECK(owner_and_mode(path) == "33:22 660");
  }
  SUBCASE("the new group gets what it had as others") {
    fs::permissions(path, fs::perms(0662));
    CHECK(replace_as_another().empty());
    CHECK(owner_and_mode(path) == "33:44 222");
  }
  SUBCASE("a group that was shut out does not get in as others") {
    fs::permissions(path, fs::perms(0606));
    CHECK(replace_as_another().empty());
    CHECK(owner_and_mode(path) == "33:44 600");
  }
  SUBCASE("a group that the ACL shuts out does not get in as the new group") {
    REQUIRE(set_attribute(path, acl_name, acl_of(6, 6, 0, 6)));
    CHECK(replace_as_another().empty());
    CHECK(attribute(path, acl_name) == acl_of(6, 0, 0, 6));
  }
  CHECK(read_text(path) == "new");
}

TEST_CASE_FIXTURE(ForeignFile, "a file that cannot be replaced is refused at once" * needs_root) {
  fs::permissions(path, fs::perms(0666));
  std::string cause;
  SUBCASE("in a folder that cannot be written") {
    fs::permissions(folder.path(), fs::perms(0755));
    cause = "no new file can be made in its folder";
  }
  SUBCASE("in a sticky folder") {
    fs::permissions(folder.path(), fs::perms(01777));
    cause = "sticky bit";
  }
  const std::string said = in_child([&] {
    if (::setuid(33) == 0) write_file(path);
    return "it was accepted";
  });
  CHECK_MESSAGE(said.find(cause) != std::string::npos, said);
}

TEST_SUITE_END();

}  // namespace sluice::test
