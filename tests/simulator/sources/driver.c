// Calls a stand-in as a CUDA or, with -DHIP, a HIP program would: `driver SCENARIO IMAGE...`.
// The numbers that calls must return are the same in both APIs.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_HANDLE = 400, NOT_FOUND = 500, NOT_READY = 600 };
enum { OUT_OF_RESOURCES = 701, ASSERT = 710, LAUNCH_FAILED = 719 };

#ifdef HIP
#define PICK(cuda, hip) hip
#else
#define PICK(cuda, hip) cuda
#endif

static void *library, *module;

// Every argument is an integer or a pointer, so no prototypes are needed.
#define CALL(cuda, hip, ...) ((int (*)())dlsym(library, PICK("cu" #cuda, "hip" #hip)))(__VA_ARGS__)
#define SAME(name, ...) CALL(name, name, __VA_ARGS__)
#define SYNCHRONIZE() CALL(CtxSynchronize, DeviceSynchronize)
#define EXPECT(got, expected) expect(got, expected, #got, __LINE__)
#define OK(call) expect(call, 0, #call, __LINE__)

static void expect(long got, long expected, const char *what, int line) {
  if (got != expected) {
    printf("line %d: %s is %ld, not %ld\n", line, what, got, expected);
    exit(1);
  }
}

static void *function(const char *name) {
  void *found;
  OK(SAME(ModuleGetFunction, &found, module, name));
  return found;
}

static int launch(const char *name, int teams, int threads, int shared, void *stream, void **args) {
  return CALL(LaunchKernel, ModuleLaunchKernel, function(name), teams, 1, 1, threads, 1, 1, shared,
              stream, args, NULL);
}

static int *zeros(size_t count) {
  int *memory;
  OK(CALL(MemAlloc_v2, Malloc, &memory, 4 * count));
  OK(CALL(MemsetD8_v2, Memset, memory, 0, 4 * count));
  OK(SYNCHRONIZE());
  return memory;
}

static int fetch(int *from) {
  int value;
  OK(CALL(MemcpyDtoH_v2, MemcpyDtoH, &value, from, sizeof value));
  return value;
}

static void *new_stream(void) {
  void *stream;
  OK(CALL(StreamCreate, StreamCreateWithFlags, &stream, 1));
  return stream;
}

static void streams(void) {
  void *first = new_stream(), *second = new_stream(), *met;
  int *a = zeros(1), *b = zeros(1), *data = zeros(256), *flag, *answer;
  OK(launch("meet", 1, 1, 0, first, (void *[]){&a, &b}));
  OK(launch("meet", 1, 1, 0, second, (void *[]){&b, &a}));
  OK(SYNCHRONIZE());

  // The second stream waits for the first, which waits for the host, which only polls memory.
  OK(CALL(MemAllocHost_v2, HostMalloc, &flag, 8L, 0));
  answer = flag + 1;
  *flag = *answer = 0;
  char small = 3;
  long large = 40;
  OK(SAME(EventCreate, &met, 0));
  OK(launch("meet", 1, 1, 0, first, (void *[]){&flag, &answer}));
  OK(SAME(EventRecord, met, first));
  OK(SAME(StreamWaitEvent, second, met, 0));
  OK(launch("add", 4, 64, 0, second, (void *[]){&data, &small, &large}));
  while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
  }
  for (int i = 0; i < 10; i++)
    EXPECT(SAME(StreamQuery, second), NOT_READY);
  EXPECT(fetch(data + 255), 0);
  __atomic_store_n(answer, 1, __ATOMIC_RELEASE);
  OK(SAME(StreamSynchronize, second));
  OK(SAME(EventQuery, met));
  EXPECT(fetch(data + 255), 43);
}

static void misuse(void) {
  int *data = zeros(4), host[5];
  void *stream = new_stream(), *missing;
  EXPECT(CALL(MemcpyDtoH_v2, MemcpyDtoH, host, data, sizeof host), INVALID_VALUE);
  EXPECT(CALL(MemcpyHtoD_v2, MemcpyHtoD, host, host, sizeof host), INVALID_VALUE);
  EXPECT(SAME(ModuleGetFunction, &missing, module, "missing"), NOT_FOUND);
  EXPECT(launch("shared", 0, 1, 0, stream, (void *[]){&data}), INVALID_VALUE);
  EXPECT(launch("shared", 1, 1025, 0, stream, (void *[]){&data}), INVALID_VALUE);
  EXPECT(launch("shared", 1, 1, 0, stream, NULL), INVALID_VALUE);
  OK(CALL(StreamDestroy_v2, StreamDestroy, stream));
  EXPECT(SAME(StreamSynchronize, stream), INVALID_HANDLE);
  OK(CALL(MemFree_v2, Free, data));
  EXPECT(CALL(MemFree_v2, Free, data), INVALID_VALUE);
}

static void limits(void) {
  int *data = zeros(100), value;
  void *args[] = {&data};
  int fixed = 40 << 10, spare = (PICK(48, 64) << 10) - fixed;
  OK(SAME(FuncGetAttribute, &value, 1, function("shared")));
  EXPECT(value, fixed);
  OK(launch("shared", 1, 1, spare, NULL, args));
  EXPECT(launch("shared", 1, 1, spare + 1, NULL, args), INVALID_VALUE);
#ifndef HIP
  spare = (227 << 10) - fixed;
  EXPECT(SAME(FuncSetAttribute, function("shared"), 8, spare + 1), INVALID_VALUE);
  OK(SAME(FuncSetAttribute, function("shared"), 8, spare));
  OK(launch("shared", 1, 1, spare, NULL, args));

  // 65,536 registers hold 512 threads of 104 to 128 each.
  OK(SAME(FuncGetAttribute, &value, 4, function("registers")));
  EXPECT(value > 100 && value <= 128, 1);
  OK(launch("registers", 1, 512, 0, NULL, args));
  EXPECT(launch("registers", 1, 513, 0, NULL, args), OUT_OF_RESOURCES);
#endif
  OK(SYNCHRONIZE());
}

static void print(int then, int status) {
  OK(launch("print", 1, 1, 0, NULL, (void *[]){&(int){1}, &(int){0}}));
  puts("launched");
  OK(SYNCHRONIZE());
  OK(launch("print", 1, 1, 0, NULL, (void *[]){&(int){2}, &then}));
  EXPECT(SYNCHRONIZE(), status);
  EXPECT(SYNCHRONIZE(), status);
}

int main(int argc, char **argv) {
  library = dlopen(PICK("libcuda.so.1", "libamdhip64.so"), RTLD_NOW);
  OK(!library);
  OK(SAME(Init, 0));
#ifndef HIP
  void *context;
  OK(SAME(DevicePrimaryCtxRetain, &context, 0));
  OK(SAME(CtxSetCurrent, context));
#endif
#define IS(name) (!strcmp(argv[1], name))
  if (IS("load")) {
    for (int i = 2; i < argc; i++)
      printf("%d\n", SAME(ModuleLoad, &module, argv[i]));
    return 0;
  }
  OK(SAME(ModuleLoad, &module, argv[2]));
  if (IS("streams"))
    streams();
  else if (IS("misuse"))
    misuse();
  else if (IS("limits"))
    limits();
  else if (IS("print"))
    print(0, 0);
  else if (IS("print-trap"))
    print(1, LAUNCH_FAILED);
  else if (IS("print-assert"))
    print(2, ASSERT);
  else
    return 2;
  puts("ok");
}
