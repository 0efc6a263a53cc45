#include "command/request.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include <sluice/error.hpp>

#include "command/chains/chain_entry.hpp"
#include "command/find_named.hpp"
#include "command/flags.hpp"
#include "report/text.hpp"

namespace sluice::command {
namespace {

bool takes_no_value(std::string_view argument) {
  if (argument == "-") return true;
  const bool joined = argument.starts_with("--") ? argument.find('=') != std::string_view::npos
                                                 : argument.size() > 2;
  const auto* const flag = std::ranges::find(all_flags, argument, &Flag::name);
  return joined || argument == "-h" || argument == "--help" || argument == "--version" ||
         argument == "--" || (flag != std::end(all_flags) && flag->value.empty());
}

/// Removes the first argument that is neither a flag nor a flag's value. The verb and the pipeline
/// decide which flags there are, so they are found first.
std::optional<std::string> take_word(std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); i += takes_no_value(arguments[i]) ? 1U : 2U) {
    if (arguments[i].starts_with('-')) continue;
    std::string word = arguments[i];
    arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(i));
    return word;
  }
  return {};
}

/// Removes what follows the `--` of `diagnose`, so that none of it is taken for a flag.
std::vector<std::string> take_program(std::vector<std::string>& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  std::vector<std::string> own(arguments.begin(), dashes);
  if (dashes == arguments.end() || take_word(own) != "diagnose") return {};
  std::vector<std::string> program(dashes + 1, arguments.end());
  arguments.erase(dashes, arguments.end());
  return program;
}

void print_overview(const Tool& tool, std::ostream& out) {
  Page::Table table;
  for (const VerbName& verb : all_verbs)
    table.rows.push_back({fmt::format("  {} {} {}", tool.name, verb.name, verb.usage), verb.help});
  table.rows.push_back({fmt::format("  {} --version", tool.name), "the version of Sluice"});
  out << "Overlaps a GPU job's uploads, kernels and downloads.\n\n";
  report::print(out, table, 2);
  if (tool_chains(tool))
    out << "\nA PIPELINE may be a chain of those that list names: FIRST:OPTION=VALUE,SECOND\n";
  out << fmt::format("\nFor many files: {} run PIPELINE --each INPUT... -o DIR/\n", tool.name);
  out << fmt::format("\nFor the flags: {} bench --help, or {} bench PIPELINE --help\n", tool.name,
                     tool.name);
}

CLI::Option* add_value(CLI::App& app, const std::string& names, const std::string& key,
                       const std::string& help, Request& request) {
  return app
      .add_option_function<std::string>(
          names, [&request, key](const std::string& value) { request.flags[key] = value; }, help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_entry(CLI::App& app, const Entry& entry, Request& request) {
  for (const Option& option : entry.options) {
    const std::string key = "--" + option.name;
    add_value(app, option.letter != 0 ? fmt::format("-{},{}", option.letter, key) : key, key,
              option.help + (option.value.empty() ? "" : " (default " + option.value + ")"),
              request)
        ->type_name(option.choices.empty() ? "VALUE"
                                           : fmt::format("{}", fmt::join(option.choices, "|")))
        ->group("Options of " + entry.name);
  }
}

void add_inputs(CLI::App& app, Request& request) {
  std::string help = "the input files (- is standard input)";
  if (const Entry* const entry = request.entry) {
    help = entry->inputs.empty() ? "none"
                                 : fmt::format("{}: {}", help, fmt::join(entry->inputs, " and "));
  }
  app.add_option("INPUT", request.inputs, help)->type_name("");
}

void add_flags(CLI::App& app, Request& request) {
  if (request.verb == Verb::run) {
    app.add_option("-o,--output", request.outputs, "where an output goes; - is standard output")
        ->type_name("FILE")
        ->allow_extra_args(false);
  }
  for (const Flag& flag : all_flags) {
    if ((flag.verbs & bit(request.verb)) == 0) continue;
    if (request.is_own_option(flag.name)) continue;
    const std::string name(flag.name);
    if (flag.value.empty()) {
      app.add_flag_callback(name, [&request, name] { request.flags[name] = ""; }, flag.help);
    } else {
      auto* const option = add_value(app, name, name, flag.help, request);
      option->type_name(std::string(flag.value));
      // Unlisted: `list` takes --backend only so that a script can give it to every verb.
      if (request.verb == Verb::list) option->group("");
    }
  }
}

/// A pipeline's own name may have a comma or a colon in it.
std::vector<NamedLink> links_of(const Tool& tool, const std::optional<std::string>& name) {
  const bool is_plain = !name || std::ranges::count(tool.entries, *name, &Entry::name) != 0;
  if (is_plain) return {{&find_named(tool.entries, name, "pipeline"), 1}};
  return parse_links(tool, *name);
}

void set_entry(Request& request, const std::string& name, const std::vector<NamedLink>& links) {
  if (links.size() == 1) {
    request.entry = links.front().entry;
    request.flags.insert(links.front().given.begin(), links.front().given.end());
  } else {
    request.chain = std::make_shared<const Entry>(chain_entry(name, links));
    request.entry = request.chain.get();
  }
}

}  // namespace

bool Request::is_own_option(std::string_view name) const {
  return entry != nullptr && std::ranges::count(entry->options, name.substr(2), &Option::name) != 0;
}

std::optional<Request> parse(const Tool& tool, std::vector<std::string> arguments,
                             std::ostream& out) {
  std::vector<std::string> program = take_program(arguments);
  const auto has = [&](const char* flag) { return std::ranges::count(arguments, flag) != 0; };
  if (has("--version")) {
    out << (tool.name == "sluice" ? "" : tool.name + ", on ") << "sluice " SLUICE_VERSION "\n";
    return {};
  }
  auto word = take_word(arguments);
  if (word == "help") {
    arguments.emplace_back("--help");
    word = take_word(arguments);
  }
  const bool help = has("--help") || has("-h");
  if (!word && help) {
    print_overview(tool, out);
    return {};
  }
  const VerbName& verb = find_named(all_verbs, word, "command");
  Request request{.verb = verb.verb, .program = std::move(program)};
  CLI::App app(verb.help, tool.name + " " + *word);
  app.get_formatter()->column_width(34);
  app.set_help_flag("-h,--help", "this text");
  std::optional<std::string> name;
  std::vector<NamedLink> links;
  if ((job_verbs & bit(verb.verb)) != 0) {
    name = take_word(arguments);
    if (name || !help) {
      links = links_of(tool, name);
      // This tells which flags there are. The links get their values once those are parsed.
      set_entry(request, *name, links);
      request.flags.clear();
    }
    app.name(app.get_name() + " " + name.value_or("PIPELINE"));
    add_inputs(app, request);
    if (verb.verb != Verb::run)
      app.footer("A report's FILE may be -: standard output then holds nothing else.");
  }
  if (verb.verb == Verb::diagnose) {
    app.add_option("CAPTURE", request.inputs, "a saved capture; or else -- PROGRAM [ARGUMENT...]")
        ->type_name("");
    app.footer("The program keeps its standard streams, and the report follows on standard error.");
  }
  if (request.entry != nullptr) {
    app.description(request.entry->summary);
    add_entry(app, *request.entry, request);
  }
  add_flags(app, request);

  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    out << app.help();
    return {};
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see {} --help", error.what(), app.get_name()));
  }
  if (!links.empty()) {
    claim_flags(links, request.flags);
    set_entry(request, *name, links);
  }
  return request;
}

}  // namespace sluice::command
