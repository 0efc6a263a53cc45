#include "command/chains/links.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include <sluice/error.hpp>

#include "command/find_named.hpp"

namespace sluice::command {
namespace {

/// Empty parts count.
std::vector<std::string> split_at(char separator, std::string_view text) {
  std::vector<std::string> parts(1);
  for (const char c : text) c == separator ? void(parts.emplace_back()) : parts.back().push_back(c);
  return parts;
}

bool has_option(const Entry& entry, std::string_view name) {
  return std::ranges::count(entry.options, name, &Option::name) != 0;
}

void give(NamedLink& link, const std::string& flag, const std::string& value) {
  if (link.given.emplace(flag, value).second) return;
  throw InputError(
      fmt::format("{} is given {} twice; leave one out", link.title(), flag.substr(2)));
}

void add_option(NamedLink& link, const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  if (!has_option(*link.entry, name)) {
    std::vector<std::string> names;
    names.reserve(link.entry->options.size());
    for (const Option& option : link.entry->options) names.push_back(option.name);
    throw InputError(fmt::format(
        "{} has no option \"{}\"; {}", link.title(), name,
        names.empty() ? "it takes none" : fmt::format("choose among {}", fmt::join(names, ", "))));
  }
  if (equals == std::string::npos)
    throw InputError(fmt::format("{0} has no value for {1}; write {1}=VALUE", link.title(), name));
  give(link, "--" + name, text.substr(equals + 1));
}

void check_place(const NamedLink& link, std::size_t links) {
  const Chaining chains = link.entry->chains;
  const char* const fault =
      chains == Chaining::nowhere ? "does not chain; run it alone"
      : chains == Chaining::first && link.number != 1
          ? "reads several inputs, so it can only start a chain; put it first"
      : chains == Chaining::last && link.number != links
          ? "gives no array of a known shape, so it can only end a chain; put it last"
          : nullptr;
  if (links > 1 && fault != nullptr) throw InputError(fmt::format("{} {}", link.title(), fault));
}

}  // namespace

std::string NamedLink::title() const { return fmt::format("{} (link {})", entry->name, number); }

std::vector<NamedLink> parse_links(const Tool& tool, std::string_view text) {
  const std::vector<std::string> texts = split_at(',', text);
  std::vector<NamedLink> links;
  for (const std::string& one : texts) {
    const std::vector<std::string> parts = split_at(':', one);
    const std::size_t number = links.size() + 1;
    const std::string where = texts.size() > 1 ? fmt::format(" for link {}", number) : "";
    NamedLink link{&find_named(tool.entries, parts.front(), "pipeline", where), number};
    check_place(link, texts.size());
    for (const std::string& option : std::span(parts).subspan(1)) add_option(link, option);
    links.push_back(std::move(link));
  }
  return links;
}

void claim_flags(std::vector<NamedLink>& links, const std::map<std::string, std::string>& flags) {
  for (const auto& [flag, value] : flags) {
    NamedLink* owner = nullptr;
    for (NamedLink& link : links) {
      if (!has_option(*link.entry, flag.substr(2))) continue;
      if (owner != nullptr) {
        throw InputError(
            fmt::format("{} could be for {} or for {}; write it in the link, as {}:{}={}", flag,
                        owner->title(), link.title(), link.entry->name, flag.substr(2), value));
      }
      owner = &link;
    }
    if (owner != nullptr) give(*owner, flag, value);
  }
}

bool tool_chains(const Tool& tool) {
  return std::ranges::any_of(tool.entries,
                             [](const Entry& entry) { return entry.chains != Chaining::nowhere; });
}

std::string_view describe(Chaining chains) {
  // clang-format off
  switch (chains) {
    case Chaining::anywhere: return "chains";
    case Chaining::first: return "starts a chain";
    case Chaining::last: return "ends a chain";
    case Chaining::nowhere: break;
  }
  // clang-format on
  return "does not chain";
}

}  // namespace sluice::command
