! Critical regions that whole warps, and some of their lanes, meet at once.
! @builds sm_90:O0 sm_90:O2 gfx90a:O0 gfx90a:O2 gfx1100:O2
module tallies
contains
  subroutine add(total, amount)
    !$omp declare target
    integer :: total, amount
    !$omp critical (tally)
    total = total + amount
    !$omp end critical (tally)
  end subroutine
end module

program fortran_critical
  use omp_lib
  use tallies
  implicit none
  integer :: order(100), arrived, thirds, total, i, j
  logical :: host

  arrived = 0
  thirds = 0
  total = 0
  !$omp target teams distribute parallel do num_teams(2) thread_limit(70) &
  !$omp& map(order, arrived, thirds, total, host)
  do i = 1, 100
    !$omp critical
    host = omp_is_initial_device()
    arrived = arrived + 1
    order(arrived) = i
    if (i > 90) then
      !$omp critical (tally)
      total = total + 10000
      !$omp end critical (tally)
    end if
    !$omp end critical
    if (mod(i, 3) == 0) then
      !$omp critical
      do j = 1, 2
        thirds = thirds + j
      end do
      !$omp end critical
    end if
    call add(total, i)
  end do
  if (host .or. arrived /= 100 .or. sum(order) /= 5050) stop 1
  if (thirds /= 99 .or. total /= 105050) stop 2
  print '(a)', 'ok'
end program
