// A timer is a library that takes the name by which the host runtime opens a GPU driver, and depends
// on the real driver under its versioned name. A look-up finds the few functions defined here, and
// falls through to the driver for the rest. Each kernel's time goes to stdout, a line a launch.
#pragma once
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void *find_in_driver(const char *name) {
  void *driver = dlopen(DRIVER, RTLD_NOW), *function = driver ? dlsym(driver, name) : NULL;
  if (!function) {
    fprintf(stderr, "kernel timer: %s\n", dlerror());
    exit(2);
  }
  return function;
}

// The driver's own `name`, which is declared in the including file.
#define REAL(name) ((typeof(name) *)find_in_driver(#name))

static void report_time(double microseconds) { printf("kernel_us %.3f\n", microseconds); }
