// A generic algorithm that runs a lambda on the device.

#include <iostream>
#include <numeric>
#include <omp.h>
#include <vector>

template <typename T, typename Test> int count_on_device(const std::vector<T> &values, Test test) {
  const T *data = values.data();
  const std::size_t size = values.size();
  int count = 0;
#pragma omp target teams distribute parallel for map(to : data[0 : size]) reduction(+ : count)
  for (std::size_t i = 0; i < size; i++)
    count += test(data[i]) && !omp_is_initial_device();
  return count;
}

int main() {
  std::vector<int> numbers(998);
  std::iota(numbers.begin(), numbers.end(), 2);
  int primes = count_on_device(numbers, [](int n) {
    for (int divisor = 2; divisor * divisor <= n; divisor++)
      if (n % divisor == 0)
        return false;
    return true;
  });
  std::cout << "primes below 1000: " << primes << '\n';
  return primes != 168;
}
