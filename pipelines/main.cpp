#include "builtins.hpp"

int main(int argc, char** argv) {
  return sluice::command::main(sluice::pipelines::builtins(), argc, argv);
}
