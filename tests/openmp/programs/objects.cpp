// C++ on the device: new and delete, constructors, virtual calls, lambdas and std::complex.
// @flags --driver-mode=g++ -Wno-openmp-mapping
// @run
// @run pure_virtual_call
// @only amd: for NVIDIA, clang puts null in the table of virtual functions
// @stops
// @stderr teamstack: .*pure virtual
#include "parts.h"
#include <complex>
#include <new>

enum { THREADS = 40 };

#pragma omp begin declare target
static int live;

struct Counted {
  int value;
  Counted(int value = 0) : value(value) { OMP(atomic) live++; }
  Counted(const Counted &other) : Counted(other.value) {}
  Counted &operator=(const Counted &) = default;
  ~Counted() { OMP(atomic) live--; }
};

struct Shape {
  virtual int area() const = 0;
  virtual ~Shape() {}
};

struct Square : Shape {
  Counted side;
  Square(int side) : side(side) {}
  int area() const override { return side.value * side.value; }
};

struct Strip : Shape {
  int area() const override { return -1; }
};

struct Premature : Shape {
  Premature() { static_cast<Shape *>(escape(this))->area(); }
};

struct alignas(256) Page {
  char bytes[256];
};

struct Table {
  int squares[4];
  Table() {
    for (int k = 0; k < 4; k++) squares[k] = opaque(k * k);
  }
};
Table constructed_at_load;

template <class Body> void for_each(int n, const Body &body) {
  OMP(parallel for num_threads(THREADS)) for (int i = 0; i < n; i++) body(i);
}
#pragma omp end declare target

static void new_and_delete() {
  OMP(target parallel num_threads(THREADS)) {
    int me = omp_get_thread_num();
    Shape *shape = me % 2 ? static_cast<Shape *>(new Square(me)) : new Strip;
    Counted *row = new Counted[me];
    Page *page = new Page;
    CHECK_EQ(static_cast<Shape *>(escape(shape))->area(), me % 2 ? me * me : -1);
    CHECK_EQ((long)escape(page) % alignof(Page), 0);
    delete shape, delete[] row, delete page;
    OMP(barrier)
    CHECK_EQ(live, 0);
  }
}

static void global_constructor() { OMP(target) CHECK_EQ(constructed_at_load.squares[3], 9); }

// The runtime runs a task's destructors, and has a taskloop's privates copied for each task.
static void private_objects() {
  OMP(target thread_limit(128)) {
    {
      Counted seed(7), last;
      OMP(parallel num_threads(THREADS) firstprivate(seed)) {
        OMP(task firstprivate(seed)) CHECK_EQ(seed.value++, 7);
        OMP(taskloop firstprivate(seed) num_tasks(3))
        for (int i = 0; i < 3; i++) CHECK_EQ(seed.value++, 7);
        OMP(for lastprivate(last)) for (int i = 0; i < 50; i++) last.value = i + seed.value;
      }
      CHECK_EQ(last.value, 56);
    }
    CHECK_EQ(live, 0);
  }
}

static void lambdas() {
  OMP(target teams num_teams(2) thread_limit(128)) {
    int cells[50], offset = omp_get_team_num();
    // Named, since clang globalizes neither temporaries nor structures passed by value.
    auto write = [&](int i) { cells[i] = i + offset; };
    auto read = [&cells, offset](int i) { CHECK_EQ(cells[49 - i], 49 - i + offset); };
    for_each(50, write), for_each(50, read);
  }
}

#pragma omp declare reduction(+ : std::complex<double> : omp_out += omp_in)

static void complex_reduction() {
  std::complex<double> sum = 1;
  OMP(target teams distribute parallel for num_teams(3) thread_limit(THREADS) reduction(+ : sum))
  for (int i = 0; i < 100; i++) sum += std::complex<double>(i, 1) * std::complex<double>(0, 2);
  CHECK_EQ(sum.real(), -199), CHECK_EQ(sum.imag(), 9900);
}

static void pure_virtual_call() {
  OMP(target) {
    struct Late : Premature {
      int area() const override { return 0; }
    } late;
  }
}

MAIN(PART(new_and_delete), PART(global_constructor), PART(private_objects), PART(lambdas),
     PART(complex_reduction), PART_BY_NAME(pure_virtual_call))
