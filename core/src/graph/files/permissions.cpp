#include "graph/files/permissions.hpp"

#include <endian.h>
#include <sys/stat.h>
#include <sys/xattr.h>
// These come last, since they repeat what <sys/xattr.h> defines unless they see that it has.
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace sluice::detail {
namespace {

constexpr const char* acl_attribute = "system.posix_acl_access";

std::optional<std::string> attribute_of(const std::filesystem::path& path, const char* name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const auto size = ::getxattr(path.c_str(), name, value.data(), value.size());
  if (size < 0) return {};
  return value.substr(0, static_cast<std::size_t>(size));
}

std::vector<std::string> attribute_names_of(const std::filesystem::path& path) {
  std::string list(XATTR_LIST_MAX, '\0');
  list.resize(static_cast<std::size_t>(
      std::max<ssize_t>(::listxattr(path.c_str(), list.data(), list.size()), 0)));
  std::vector<std::string> names;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, '\0');) names.push_back(name);
  return names;
}

/// Who may read, write and run a file: its ACL, or else its mode as an ACL of three entries.
class AccessList {
 public:
  AccessList(const std::filesystem::path& path, mode_t mode) {
    if (const auto stored = attribute_of(path, acl_attribute)) {
      entries_.resize((stored->size() - sizeof(Header)) / sizeof(Entry));
      std::memcpy(entries_.data(), stored->data() + sizeof(Header),
                  entries_.size() * sizeof(Entry));
      return;
    }
    for (const auto& [tag, shift] : plain_entries)
      entries_.push_back({htole16(tag), htole16(mode >> shift & all_rights), 0});
  }

  /// The rights that all entries with one of these tags give.
  unsigned shared_by(unsigned tags) const {
    unsigned rights = all_rights;
    for (const Entry& entry : entries_) {
      if ((le16toh(entry.e_tag) & tags) != 0) rights &= le16toh(entry.e_perm);
    }
    return rights;
  }

  /// Takes all but `rights` from the entries with one of these tags, and gives them `added`.
  void limit(unsigned tags, unsigned rights, unsigned added = 0) {
    for (Entry& entry : entries_) {
      if ((le16toh(entry.e_tag) & tags) == 0) continue;
      entry.e_perm = htole16(static_cast<__u16>((le16toh(entry.e_perm) & rights) | added));
    }
  }

  void apply_to(const Descriptor& file) const {
    if (entries_.size() > std::size(plain_entries)) {
      const Header header{htole32(POSIX_ACL_XATTR_VERSION)};
      std::string stored(reinterpret_cast<const char*>(&header), sizeof(header));
      stored.append(reinterpret_cast<const char*>(entries_.data()),
                    entries_.size() * sizeof(Entry));
      ::fsetxattr(file.number(), acl_attribute, stored.data(), stored.size(), 0);
      return;
    }
    // A new file takes an ACL from its folder, whose entries the mode would bring to life.
    ::fremovexattr(file.number(), acl_attribute);
    mode_t mode = 0;
    for (const auto& [tag, shift] : plain_entries) mode |= shared_by(tag) << shift;
    ::fchmod(file.number(), mode);
  }

 private:
  using Header = posix_acl_xattr_header;
  using Entry = posix_acl_xattr_entry;

  static constexpr unsigned all_rights = ACL_READ | ACL_WRITE | ACL_EXECUTE;
  /// The tags that a mode has bits for, and where those bits are.
  static constexpr std::pair<__u16, unsigned> plain_entries[]{
      {ACL_USER_OBJ, 6}, {ACL_GROUP_OBJ, 3}, {ACL_OTHER, 0}};

  std::vector<Entry> entries_;
};

/// What this process may do with a file, as the rights of an ACL, which have the same values.
unsigned own_rights(const std::filesystem::path& path) {
  unsigned rights = 0;
  for (const int right : {R_OK, W_OK, X_OK}) {
    if (::eaccess(path.c_str(), right) == 0) rights |= static_cast<unsigned>(right);
  }
  return rights;
}

/// These vouch for the old content, or grant it privileges.
bool belongs_to_content(const std::string& attribute) {
  return attribute == "security.capability" || attribute == "security.ima" ||
         attribute == "security.evm";
}

}  // namespace

void inherit_permissions(const Descriptor& file, const std::filesystem::path& old) {
  struct stat before{};
  if (::stat(old.c_str(), &before) != 0) return;
  const bool same_group = ::fchown(file.number(), static_cast<uid_t>(-1), before.st_gid) == 0;
  const bool same_owner = ::fchown(file.number(), before.st_uid, static_cast<gid_t>(-1)) == 0;

  AccessList access(old, before.st_mode);
  if (!same_group) {
    // The old group's members may now count as others. The new group's members counted as others
    // before, or as members of any of the groups.
    const unsigned old_group = access.shared_by(ACL_GROUP_OBJ | ACL_MASK);
    access.limit(ACL_GROUP_OBJ, access.shared_by(ACL_GROUP | ACL_OTHER));
    access.limit(ACL_OTHER, old_group);
  }
  if (!same_owner) {
    // The old owner may now count as anybody else, and this process's user is the owner.
    access.limit(ACL_USER | ACL_GROUP_OBJ | ACL_GROUP | ACL_OTHER, access.shared_by(ACL_USER_OBJ));
    access.limit(ACL_USER_OBJ, 0, own_rights(old));
  }
  access.apply_to(file);

  for (const std::string& name : attribute_names_of(old)) {
    if (name == acl_attribute || belongs_to_content(name)) continue;
    // The other "system." attributes are ACLs of other kinds, such as that of NFS 4. One that
    // cannot be kept as it is may have denied somebody what the mode allows.
    const bool is_acl = name.starts_with("system.");
    const auto value = attribute_of(old, name.c_str());
    const bool kept =
        value && (!is_acl || (same_owner && same_group)) &&
        ::fsetxattr(file.number(), name.c_str(), value->data(), value->size(), 0) == 0;
    if (is_acl && !kept) ::fchmod(file.number(), access.shared_by(ACL_USER_OBJ) << 6U);
  }
}

}  // namespace sluice::detail
