; The variables that the link sizes, or that the host runtime writes.
; The command fills in the names in capitals, and adds the runtime's other variables.

@__teamstack_stack = hidden addrspace(3) global [STACK_BYTES x i8] undef, align 128
@__teamstack_stack_bytes = hidden addrspace(4) constant i32 STACK_BYTES
@__teamstack_stack_limit = hidden addrspace(4) constant i32 STACK_LIMIT

; Zeros take no room in the file, and the linker drops them if nothing allocates.
@__teamstack_heap = hidden addrspace(1) global [HEAP_BYTES x i8] zeroinitializer, align 128
@__teamstack_heap_map = hidden addrspace(1) global [MAP_WORDS x i64] zeroinitializer, align 8
@__teamstack_heap_slabs = hidden addrspace(1) global [MAP_WORDS x i32] zeroinitializer, align 4
@__teamstack_heap_pages = hidden addrspace(4) constant i32 HEAP_PAGES
@__teamstack_heap_growth = hidden addrspace(4) constant i32 GROWTH_WORDS

@__teamstack_checking = hidden addrspace(4) constant i8 CHECKING
@__teamstack_reporting = hidden addrspace(4) constant i8 REPORTING

@__omp_rtl_device_environment = weak protected addrspace(4) externally_initialized global [48 x i8] zeroinitializer, align 8
@llvm.used = appending USED_SPACE global [1 x ptr] [ptr addrspacecast (ptr addrspace(4) @__omp_rtl_device_environment to ptr)], section "llvm.metadata"
