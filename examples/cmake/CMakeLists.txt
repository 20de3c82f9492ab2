# teamstack install --prefix DIR
# cmake -B build -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_PREFIX_PATH=DIR -DTEAMSTACK_ARCH=sm_90
# cmake --build build
# teamstack run -- build/primes

cmake_minimum_required(VERSION 3.18)
project(primes CXX)

find_package(Teamstack 0.1 REQUIRED)

add_executable(primes primes.cpp)
target_link_libraries(primes PRIVATE Teamstack::Teamstack)
