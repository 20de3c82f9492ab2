! Threads wait for each other at the end of a loop and of each statement in `workshare`.
module helpers
contains
  integer function mirror(i)
    !$omp declare target
    integer, intent(in) :: i
    mirror = 201 - i
  end function
end module

program fortran_barriers
  use helpers
  use omp_lib
  implicit none
  integer :: a(200), b(200), c(200), total, agreed, i
  logical :: host

  !$omp target parallel num_threads(70) map(from: a, b, c, host)
  !$omp do
  do i = 1, 200
    a(i) = i
    if (i == 1) host = omp_is_initial_device()
  end do
  ! The plugin writes out a loop that has a call in it.
  !$omp do
  do i = 1, 200
    b(i) = a(mirror(i))
  end do
  !$omp do
  do i = 1, 200
    c(i) = b(201 - i)
  end do
  !$omp end do nowait
  !$omp end target parallel
  if (host .or. any(c /= [(i, i = 1, 200)])) stop 1

  ! The second assignment needs a temporary array, whose address one thread hands to the others.
  !$omp target map(a, b, total)
  !$omp parallel workshare
  a = b + 1
  a = a(200:1:-1)
  total = sum(a)
  !$omp end parallel workshare
  !$omp end target
  if (total /= 20300 .or. any(a /= c + 1)) stop 2

  ! The way round `copyprivate`.
  !$omp target parallel num_threads(40) private(i) map(alloc: agreed) map(a)
  !$omp single
  agreed = 17
  !$omp end single
  i = agreed
  a(omp_get_thread_num() + 1) = i
  !$omp end target parallel
  if (any(a(:40) /= 17)) stop 3
  print '(a)', 'ok'
end program
