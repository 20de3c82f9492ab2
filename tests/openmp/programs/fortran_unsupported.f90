! flang drops a loop's ordered clause, so the runtime cannot know whose turn it is.
! @run
! @stops
! @stderr teamstack: .*ordered region
program fortran_unsupported
  implicit none
  integer :: i, last
  last = 0
  !$omp target parallel do ordered num_threads(8) map(last)
  do i = 1, 20
    !$omp ordered
    last = i
    !$omp end ordered
  end do
  print '(a)', 'ok'
end program
