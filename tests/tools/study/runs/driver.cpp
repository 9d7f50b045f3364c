// The study's slow runs, for a GPU server that has only the source bundle. `eitlab study` reads the folder.

#include <algorithm>
#include <iostream>
#include <string>

#include "tools/study/runs/runner.h"

int main(int count, char** arguments) try {
  if (count < 2 || count > 6 || arguments[1][0] == '-') {
    std::cerr << "usage: study_driver FOLDER [SEEDS [WIDTH [PAPER_ITERATIONS [DEEP_EIT_ITERATIONS]]]]\n";
    return 2;
  }
  eit::Study study{.methods = {"paper", "deep-eit"}};
  const auto number = [&](int k, int least) { return std::max(least, std::stoi(arguments[k])); };
  if (count > 2) study.seeds = number(2, 1);
  if (count > 3) study.width = number(3, 2);
  if (count > 4) study.paper_iterations = number(4, 1);
  if (count > 5) study.deep_eit_iterations = number(5, 1);

  eit::complete(study, eit::Results(arguments[1]), [](const std::string& line) {
    std::cout << line << '\n' << std::flush;
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
