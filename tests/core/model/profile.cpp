#include <sluice/model/profile.hpp>

#include <cmath>

#include "support/checks.hpp"

using namespace sluice;
using test::check_error;

TEST_CASE("every named profile survives a file, with its origins") {
  const test::TempFolder folder;
  for (const auto& name : Profile::names()) {
    const Profile profile = Profile::load(name);
    profile.save(folder / "p.json");
    const Profile loaded = Profile::load(folder / "p.json");
    CHECK(loaded.name == name);
    const auto saved = profile.figures(), read = loaded.figures();
    for (std::size_t i = 0; i < saved.size(); ++i) {
      CHECK(read[i].second.value == saved[i].second.value);
      CHECK(read[i].second.origin == saved[i].second.origin);
    }
  }
  CHECK(folder.size() == 1);
}

TEST_CASE("a file that lacks a newer figure gets a value in its place") {
  const test::TempFolder folder;
  const Profile saved{
      .copy_call_us = {7}, .graph_node_us = {1}, .duplex_delay_us = {2}, .widen_delay_us = {3}};
  saved.save(folder / "p.json");
  CHECK(Profile::load(folder / "p.json").widen_delay_us == 3);
  CHECK(Profile::load(folder / "p.json").duplex_delay_us == 2);
  CHECK(Profile::load(folder / "p.json").graph_node_us == 1);
  std::string text = test::read_text(folder / "p.json");
  for (const char* key : {"graph_node_us", "duplex_delay_us", "widen_delay_us"})
    text.insert(text.find(key), "no_");
  test::write_text(folder / "p.json", text);
  CHECK(Profile::load(folder / "p.json").duplex_delay_us == 0);
  CHECK(Profile::load(folder / "p.json").widen_delay_us == 0);
  CHECK(Profile::load(folder / "p.json").graph_node_us == 7);
}

TEST_CASE("figures() leaves out no field") {
  CHECK(Profile().figures().size() * sizeof(Figure) == sizeof(Profile) - sizeof(std::string));
}

TEST_CASE("only h200 claims measurements") {
  for (const auto& name : Profile::names()) {
    int measured = 0;
    for (const auto& entry : Profile::named(name).figures()) {
      measured += entry.second.origin == Figure::Origin::measured;
    }
    CHECK((measured > 0) == (name == "h200"));
  }
}

TEST_CASE("a bad name or file is refused with its cause") {
  const test::TempFolder folder;
  const auto path = folder / "p.json";
  check_error([] { Profile::named("h300"); }, {"h300", "h200, t4, one-engine, single-queue"});
  check_error([&] { Profile::load(path); }, {"p.json", "neither", "h200"});
  check_error([&] { Profile::load(folder.path()); }, {"neither"});

  Profile::named("h200").save(path);
  const std::string good = test::read_text(path);
  const auto refused = [&](std::string_view from, std::string_view to, std::string_view cause) {
    test::write_text(path, std::string(good).replace(good.find(from), from.size(), to));
    check_error([&] { Profile::load(path); }, {cause});
  };
  refused(good, "", "not JSON");
  refused(good, "[1]", "no valid \"schema\"");
  refused("\"schema\": 1", "\"schema\": 2", "schema 2, but this Sluice reads 1; update Sluice");
  refused("\"h200\"", "7", "no name");
  refused("\"queues\"", "\"other\"", "queues has no number");
  refused("55.0", "\"fast\"", "upload_gb_s has no number");
  refused("55.0", "0", "upload_gb_s of profile \"h200\" is 0");
  refused("\"value\": 8.0", "\"value\": 1.5", "whole number");
  refused("measured", "guessed", "origin of upload_gb_s");
}

TEST_CASE("a failed save leaves the file as it was") {
  const test::TempFolder folder;
  test::write_text(folder / "p.json", "old");
  check_error([&] { Profile{.wake_us = {NAN}}.save(folder / "p.json"); }, {"wake_us"});
  check_error([&] { Profile().save(folder / "no/p.json"); }, {"cannot write", "No such file"});
  check_error([&] { Profile().save(folder.path()); }, {"cannot write", "folder"});
  CHECK(test::read_text(folder / "p.json") == "old");
  CHECK(folder.size() == 1);
}
