int print_sum(void);

int main(void) {
  // Not a valid name in C++, so this file shows which language it was compiled as.
  int class = print_sum();
  return class;
}
