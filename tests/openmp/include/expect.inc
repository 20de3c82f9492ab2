! Prints a check that does not hold, and counts it in the includer's `failures`.
subroutine expect(what, holds)
  character(*), intent(in) :: what
  logical, intent(in) :: holds
  if (holds) return
  failures = failures + 1
  print '(a)', what
end subroutine
