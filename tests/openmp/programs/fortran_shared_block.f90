! A task uses two members of a common block, by constant subscripts.
! @only nvidia: flang crashes on this task when it compiles for AMD
program fortran_shared_block
  use omp_lib
  implicit none
  integer :: low(4), high(4), got(2)
  common /arrays/ low, high

  low = [1, 2, 3, 4]
  high = [5, 6, 7, 8]
  !$omp target
  got(2) = merge(1, 0, omp_is_initial_device())
  !$omp task shared(got, low, high)
  got(1) = low(2) + high(3)
  !$omp end task
  !$omp taskwait
  !$omp end target
  if (any(got /= [9, 0])) stop 1
  print '(a)', 'ok'
end program
