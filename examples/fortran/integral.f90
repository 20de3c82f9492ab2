! Integrates the sine from 0 to pi by the midpoint rule.
program integral
  use omp_lib
  implicit none
  integer, parameter :: n = 2000
  real(8), parameter :: step = acos(-1d0) / n
  real(8) :: area
  integer :: i, on_host

  area = 0
  on_host = 0
  !$omp target teams distribute parallel do reduction(+: area, on_host)
  do i = 1, n
    area = area + sin((i - 0.5d0) * step) * step
    if (omp_is_initial_device()) on_host = 1
  end do

  print '(a, f7.5)', 'area under the sine: ', area
  if (abs(area - 2) > 1d-6 .or. on_host /= 0) error stop 1
end program
