! Reductions of variables that have descriptors, in teams of whole and of partial warps; and atomic
! sums of complex numbers.
! @not-with 21: flang 21 writes invalid IR for a reduction over an array
program fortran_reductions
  use omp_lib
  implicit none
  integer :: bins(5), odd(-1:1), i, threads
  real(8) :: grid(2, 3), most
  integer, allocatable :: total
  complex :: narrow
  complex(8) :: wide
  logical :: host

  allocate(total)
  do threads = 37, 128, 91
    bins = 7
    total = 5
    !$omp target parallel do num_threads(threads) reduction(+: bins, total) map(bins, total, host)
    do i = 1, 1000
      bins(mod(i, 5) + 1) = bins(mod(i, 5) + 1) + 1
      total = total + i
      if (i == 1) host = omp_is_initial_device()
    end do
    if (host .or. any(bins /= 207) .or. total /= 500505) stop 1
  end do

  odd = 0
  grid = 1
  most = 0
  !$omp target teams distribute parallel do num_teams(5) map(odd, grid, most) &
  !$omp& reduction(+: grid) reduction(max: most, odd)
  do i = 1, 1000
    odd(mod(i, 3) - 1) = max(odd(mod(i, 3) - 1), i)
    grid(2, mod(i, 3) + 1) = grid(2, mod(i, 3) + 1) + 1
    most = max(most, real(i, 8))
  end do
  if (any(odd /= [999, 1000, 998]) .or. most /= 1000) stop 2
  if (any(grid(1, :) /= 1) .or. any(grid(2, :) /= [334, 335, 334])) stop 3

  bins = 0
  !$omp target teams distribute num_teams(3) reduction(+: bins) map(bins)
  do i = 1, 20
    bins(mod(i, 5) + 1) = bins(mod(i, 5) + 1) + 1
  end do
  if (any(bins /= 4)) stop 4

  narrow = 0
  wide = 0
  !$omp target teams distribute parallel do map(narrow, wide)
  do i = 1, 20
    !$omp atomic
    narrow = narrow + (1, 2)
    !$omp atomic
    wide = wide + (1d0, 2d0)
  end do
  if (narrow /= (20, 40) .or. wide /= (20, 40)) stop 5
  print '(a)', 'ok'
end program
