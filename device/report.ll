; With --report, the host runtime prints it by running the image's destructors.

declare hidden void @__teamstack_print_report()
@llvm.global_dtors = appending USED_SPACE global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @__teamstack_print_report, ptr null }]
