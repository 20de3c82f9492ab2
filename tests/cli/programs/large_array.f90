! A program with a device array of 64 MiB.
module storage
  real(8) :: array(8 * 1024 * 1024)
  !$omp declare target(array)
end module

program large_array
  use storage
  implicit none
  !$omp target
  array(1) = 1
  !$omp end target
end program
