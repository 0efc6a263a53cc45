#include "command/chains/chain_entry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include <sluice/error.hpp>

#include "command/job.hpp"
#include "command/settings.hpp"

namespace sluice::command {
namespace {

using Links = std::vector<NamedLink>;

/// Calls `f` with the link's own options, and names the link in a refusal.
template <class F>
auto as_link(const NamedLink& link, Call call, F f) {
  try {
    call.options.clear();
    check_choices(*link.entry, link.given);
    set_options(call, *link.entry, link.given);
    return f(call);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", link.title(), error.what()));
  }
}

struct LinkedPrograms {
  std::vector<Program> programs;
  /// Of the last one's result.
  Appearance appearance;
};

/// Each link is shown the result of the one before as if that were its input file.
LinkedPrograms link_programs(const Links& links, const Call& call, std::vector<Input> inputs) {
  LinkedPrograms linked;
  for (const NamedLink& link : links) {
    as_link(link, call, [&](const Call& own) {
      const Program& program = linked.programs.emplace_back(program_of(*link.entry, own, inputs));
      const Array result = program.outputs.empty() ? Array{} : program.outputs.front();
      linked.appearance = output_appearance(*link.entry, own, inputs, result);
      inputs = {{.array = result,
                 .source = {.name = "the result of " + program.name, .bytes = result.bytes()},
                 .appearance = linked.appearance}};
    });
  }
  return linked;
}

/// Generates the first link's inputs, with the type and the shape that `chooser` generates for
/// itself.
std::vector<Input> generate_for(const NamedLink& chooser, const NamedLink& first, Call call,
                                std::uint64_t size) {
  const auto generate = [&](const NamedLink& link) {
    return as_link(link, call,
                   [&](const Call& own) { return generate_inputs(*link.entry, own, size); });
  };
  std::vector<Input> inputs = generate(chooser);
  if (&chooser == &first || first.entry->inputs.size() == inputs.size()) return inputs;
  call.raw.type = inputs.front().array.type;
  call.raw.shape = inputs.front().array.shape;
  return generate(first);
}

/// Tries the links' generators in turn, and the default one last: a link has its own generator
/// where the default array does not suit it.
std::vector<Input> generate_what_fits(const Links& links, const Call& call, std::uint64_t size) {
  std::vector<const NamedLink*> choosers;
  for (const NamedLink& link : links) {
    if (link.entry->generate) choosers.push_back(&link);
  }
  if (!links.front().entry->generate) choosers.push_back(&links.front());

  std::exception_ptr first_refusal;
  for (const NamedLink* const chooser : choosers) {
    try {
      std::vector<Input> inputs = generate_for(*chooser, links.front(), call, size);
      link_programs(links, call, inputs);
      return inputs;
    } catch (const InputError&) {
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  std::rethrow_exception(first_refusal);
}

/// Whether no option of another name has the same short form.
bool owns_letter(const Links& links, const Option& option) {
  const auto clashes = [&](const Option& other) {
    return other.letter == option.letter && other.name != option.name;
  };
  return std::ranges::none_of(links, [&](const NamedLink& link) {
    return std::ranges::any_of(link.entry->options, clashes);
  });
}

/// Without `Option::choose`, since each link works out its own defaults.
std::vector<Option> options_of(const Links& links) {
  std::vector<Option> all;
  for (const NamedLink& link : links) {
    for (const Option& option : link.entry->options) {
      if (std::ranges::count(all, option.name, &Option::name) != 0) continue;
      all.push_back({.name = option.name,
                     .value = option.value,
                     .help = link.entry->name + ": " + option.help,
                     .choices = option.choices,
                     .letter = owns_letter(links, option) ? option.letter : '\0'});
    }
  }
  return all;
}

}  // namespace

Entry chain_entry(std::string name, const Links& links) {
  const NamedLink& first = links.front();
  const NamedLink& last = links.back();
  Entry entry{
      .name = std::move(name),
      .summary = "a chain: one job, in which each link works on the result of the one before",
      .inputs = first.entry->inputs,
      .options = options_of(links),
      .program =
          [links](const Call& call, const std::vector<Input>& inputs) {
            return chain_programs(link_programs(links, call, inputs).programs);
          },
      .generate = [links](const Call& call,
                          std::uint64_t size) { return generate_what_fits(links, call, size); },
      .appearance =
          [links](const Call& call, const std::vector<Input>& inputs) {
            return link_programs(links, call, inputs).appearance;
          },
      .takes_arrays = first.entry->takes_arrays};
  if (first.entry->open)
    entry.open = [first](const Call& call) { return as_link(first, call, first.entry->open); };
  if (last.entry->print) {
    entry.print = [last](const Call& call, const Program& program,
                         const std::vector<Sink>& outputs) {
      as_link(last, call, [&](const Call& own) { last.entry->print(own, program, outputs); });
    };
  }
  return entry;
}

}  // namespace sluice::command
