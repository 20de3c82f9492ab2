#include <iostream>

extern "C" int print_sum();

int main() {
  std::cout << "from C++" << std::endl;
  return print_sum();
}
