// Reads a record and writes it again, so that a test can see whether anything was dropped.

#include <iostream>

#include "core/files.hpp"
#include "core/record_json.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: reprint-record RECORD\n";
    return 2;
  }
  std::cout << gputime::serialise(gputime::load_record(argv[1]));
  return 0;
}
