// Run by submission.py as: grade EXERCISE FILE LIBRARY. It prints one line of JSON.

#include <iostream>

#include "grader/grade.hpp"

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("this program is a part of ./dev grade; run that");
  std::cout << course::grade(std::stoi(argv[1]), {.file = argv[2], .library = argv[3]})
                   .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
