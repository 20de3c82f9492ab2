// Real math, from the vendors' libraries, and C's complex functions, against the host's answers.
#include "parts.h"
#include <complex.h>
#include <math.h>

#define REAL_FUNCTIONS(f)                                                                       \
  f(sin, x) f(cos, x) f(tan, x) f(exp, x / 8) f(log, x * x) f(sqrt, x * x + 1) f(cbrt, x)       \
  f(atan2, x, y) f(pow, y * y, x / 9) f(hypot, x, y) f(tanh, y) f(erf, y) f(floor, x) f(fmod, x, y)
#define COMPLEX_FUNCTIONS(f)                                                                    \
  f(cabs, z) f(carg, z) f(conj, z) f(cproj, z) f(cexp, z) f(clog, z) f(csqrt, z) f(cpow, z, w)  \
  f(csin, z) f(ccos, z) f(ctan, z) f(csinh, z) f(ccosh, z) f(ctanh, z) f(casin, z) f(cacos, z)  \
  f(catan, z) f(casinh, z) f(cacosh, z) f(catanh, z)
#define NAME(function, ...) #function,
#define IN_DOUBLE(function, ...) *out++ = function(__VA_ARGS__);
#define IN_FLOAT(function, ...) *out++ = function##f(__VA_ARGS__);

static const char *const names[] = {REAL_FUNCTIONS(NAME) COMPLEX_FUNCTIONS(NAME) "*", "/"};
// Each quadrant, both sides of the branch cuts, near zero, and far from it.
static const double points[][2] = {{0.5, 0.25},     {-1.5, 2},      {-0.75, -0.375}, {3, -1.25},
                                   {-2, 0x1p-20},   {-2, -0x1p-20}, {0x1p-20, 2},    {-0x1p-20, -2},
                                   {0x1p-12, 0x1p-13}, {20, 7}};
enum { FUNCTIONS = COUNT(names), POINTS = COUNT(points) };

#pragma omp begin declare target
static void in_double(double x, double y, double complex *out) {
  double complex z = __builtin_complex(x, y), w = __builtin_complex(0.5, -0.25);
  REAL_FUNCTIONS(IN_DOUBLE) COMPLEX_FUNCTIONS(IN_DOUBLE) *out++ = z * w, *out = w / z;
}

static void in_float(float x, float y, double complex *out) {
  float complex z = __builtin_complex(x, y), w = __builtin_complex(0.5f, -0.25f);
  REAL_FUNCTIONS(IN_FLOAT) COMPLEX_FUNCTIONS(IN_FLOAT) *out++ = z * w, *out = w / z;
}
#pragma omp end declare target

static void compare(int point, const double complex *got, const double complex *want, double tolerance) {
  for (int f = 0; f < FUNCTIONS; f++)
    if (!(cabs(got[f] - want[f]) <= tolerance * cabs(want[f])) && failures++ < 20)
      printf("%s at point %d: got %.17g%+.17gi, want %.17g%+.17gi\n", names[f], point,
             creal(got[f]), cimag(got[f]), creal(want[f]), cimag(want[f]));
}

static void functions(void) {
  double complex doubles[POINTS][FUNCTIONS], floats[POINTS][FUNCTIONS], want[FUNCTIONS];
  OMP(target parallel for num_threads(POINTS) map(to : points) map(from : doubles, floats))
  for (int p = 0; p < POINTS; p++)
    in_double(points[p][0], points[p][1], doubles[p]), in_float(points[p][0], points[p][1], floats[p]);
  for (int p = 0; p < POINTS; p++) {
    in_double(points[p][0], points[p][1], want), compare(p, doubles[p], want, 1e-14);
    in_float(points[p][0], points[p][1], want), compare(p, floats[p], want, 4e-6);
  }
}

MAIN(PART(functions))
