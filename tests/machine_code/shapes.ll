; Two functions that LLVM 22's structurizecfg miscompiles, and two like them that it gets right.
target triple = "amdgcn-amd-amdhsa"

define i32 @three_way_switch(i32 %axis) {
  switch i32 %axis, label %third [i32 0, label %first i32 1, label %second]
first:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  br label %join
second:
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  br label %join
third:
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  br label %join
join:
  %id = phi i32 [%x, %first], [%y, %second], [%z, %third]
  ret i32 %id
}

; It takes neither a switch nor an id.
define i32 @two_conditions(i1 %a, i1 %b, i1 %c, i64 %wide, ptr %p) {
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %first, label %shared
right:
  br i1 %c, label %second, label %shared
first:
  %x = load i32, ptr %p
  br label %join
second:
  %y = load volatile i32, ptr %p
  br label %join
shared:
  %z = trunc i64 %wide to i32
  br label %join
join:
  %result = phi i32 [%x, %first], [%y, %second], [%z, %shared]
  ret i32 %result
}

; The default's instruction is not free, so it stays where it is.
define i32 @costly_default(i32 %axis) {
  switch i32 %axis, label %third [i32 0, label %first i32 1, label %second]
first:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  br label %join
second:
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  br label %join
third:
  %z = mul i32 %axis, %axis
  br label %join
join:
  %id = phi i32 [%x, %first], [%y, %second], [%z, %third]
  ret i32 %id
}

; The free instruction is hoisted, but there is only one way to its block.
define i32 @one_way(i1 %a, i64 %wide, ptr %p) {
  br i1 %a, label %first, label %second
first:
  %x = trunc i64 %wide to i32
  br label %join
second:
  %y = load i32, ptr %p
  br label %join
join:
  %result = phi i32 [%x, %first], [%y, %second]
  ret i32 %result
}
