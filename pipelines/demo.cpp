#include "balanced/balanced.hpp"

int main(int argc, char** argv) {
  return sluice::command::main({.entries = {sluice::pipelines::balanced_entry()}}, argc, argv);
}
